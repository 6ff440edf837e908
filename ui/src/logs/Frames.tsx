import { ArrowLeftRight } from "lucide-react";
import { memo, useEffect, useState } from "react";
import { asDiagnosis } from "../api/backend";
import type { Diagnosis, Frame } from "../api/generated";
import { useHub } from "../api/hooks";
import { pause } from "../api/pace";
import { openDialog } from "../controls/Dialog";
import { Empty } from "../controls/layout";
import { Tail } from "../controls/Tail";
import { Highlighted } from "../json/Highlighted";
import { formatBytes, formatClock } from "../text/quantities";
import { Sentence } from "../text/Sentence";
import { escapeControls } from "../text/untrusted";
import { FrameDialog } from "./FrameDialog";

/** The view drops older frames, so that its memory does not grow. */
const MAX_FRAMES = 500;
/** A longer message would fill the view, and hide those around it. */
const MAX_SHOWN_LENGTH = 500;
const BETWEEN_READS_MS = 150;
/** The wait after a failure, and after a burst of more frames than anybody could read as they pass. */
const LONG_WAIT_MS = 1500;
const BURST_SIZE = 50;

/** Polls for a server's frames, which are its raw messages, while `wanted`. */
export function useFrames(name: string, wanted: boolean) {
  const hub = useHub();
  const [frames, setFrames] = useState<Frame[]>([]);
  const [error, setError] = useState<Diagnosis>();
  useEffect(() => {
    if (!wanted) return;
    let stopped = false;
    const follow = async () => {
      let after: number | null = null;
      while (!stopped) {
        const reply: Frame[] | Diagnosis = await hub.send("get_frames", { name, after }).catch(asDiagnosis);
        if (stopped) return;
        if (!Array.isArray(reply)) {
          setError(reply);
          after = null;
          await pause(LONG_WAIT_MS);
          continue;
        }
        setError(undefined);
        if (after === null) setFrames(reply);
        else setFrames((older) => [...older, ...reply].slice(-MAX_FRAMES));
        after = reply.at(-1)?.seq ?? after ?? 0;
        await pause(reply.length < BURST_SIZE ? BETWEEN_READS_MS : LONG_WAIT_MS);
      }
    };
    void follow();
    return () => {
      stopped = true;
    };
  }, [hub, name, wanted]);
  return { frames, error };
}

type FrameListProps = {
  server: string;
  /** The frames that match the filter. */
  frames: Frame[];
  hasAnyFrames: boolean;
  error?: Diagnosis;
};

export function FrameList({ server, frames, hasAnyFrames, error }: FrameListProps) {
  if (frames.length === 0) {
    let note =
      "The messages between Patchbay and this server appear here. If its arguments and results are not recorded, that is only from now on.";
    if (hasAnyFrames) note = "Of a long message, only the start is searched.";
    return (
      <Empty
        icon={ArrowLeftRight}
        title={hasAnyFrames ? "No messages match" : "No messages yet"}
        note={error ? <Sentence text={error.message} /> : note}
      />
    );
  }
  return (
    <Tail label="Messages" lines={frames}>
      {(frame) => <FrameLine key={frame.seq} server={server} frame={frame} />}
    </Tail>
  );
}

/** A frame as text, which says so if it is only the start. */
export function textOfFrame({ text, cut, size }: Frame): string {
  return cut ? `${text}… (cut, of ${formatBytes(size)})` : text.trimEnd();
}

const FrameLine = memo(function FrameLine({ server, frame }: { server: string; frame: Frame }) {
  const text = frame.text.trimEnd();
  const showAll = () => openDialog((close) => <FrameDialog server={server} frame={frame} onClose={close} />);
  return (
    <div className="line">
      <time>{formatClock(frame.ts)}</time>
      <span className="line-kind" title={frame.sent ? "Sent to the server" : "Received from the server"}>
        {frame.sent ? "→ sent" : "← got"}
      </span>
      <pre className="grow">
        <Highlighted text={escapeControls(text.slice(0, MAX_SHOWN_LENGTH))} />
        {(frame.cut || text.length > MAX_SHOWN_LENGTH) && (
          <>
            {"… "}
            <button type="button" className="link" onClick={showAll}>
              Show all ({formatBytes(frame.size)})
            </button>
          </>
        )}
      </pre>
    </div>
  );
});
