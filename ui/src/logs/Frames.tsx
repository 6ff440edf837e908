import { ArrowLeftRight } from "lucide-react";
import { memo, useEffect, useState } from "react";
import type { Diagnosis, Frame } from "../api/generated";
import { useHub } from "../api/hooks";
import { pause } from "../api/pace";
import { Empty } from "../controls/layout";
import { Tail } from "../controls/Tail";
import { Highlighted } from "../json/Highlighted";
import { formatBytes, formatClock } from "../text/quantities";
import { visible } from "../text/untrusted";

const KEPT = 500;
const BETWEEN_READS_MS = 150;
/** After a failure, or after more frames than anybody could read as they pass. */
const LONG_REST_MS = 1500;
const BURST = 50;

/** A server's raw frames while `wanted`. The hub keeps them only for as long as somebody asks. */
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
        const reply: Frame[] | Diagnosis = await hub.send("get_frames", { name, after }).catch((it: Diagnosis) => it);
        if (stopped) return;
        const arrived: Frame[] | undefined = Array.isArray(reply) ? reply : undefined;
        const startsOver = after === null;
        setError(Array.isArray(reply) ? undefined : reply);
        if (arrived) setFrames((older) => (startsOver ? arrived : [...older, ...arrived].slice(-KEPT)));
        after = arrived ? (arrived.at(-1)?.seq ?? after ?? 0) : null;
        await pause(arrived && arrived.length < BURST ? BETWEEN_READS_MS : LONG_REST_MS);
      }
    };
    void follow();
    return () => void (stopped = true);
  }, [hub, name, wanted]);
  return { frames, error };
}

export function FrameList({ frames, any, error }: { frames: Frame[]; any: boolean; error?: Diagnosis }) {
  if (frames.length === 0) {
    const note = "Every message to and from the server appears here, from now until a minute after you leave.";
    return (
      <Empty icon={ArrowLeftRight} title={any ? "No frames match" : "No frames yet"} note={error?.message ?? note} />
    );
  }
  return (
    <Tail label="Frames" lines={frames}>
      {(frame) => <FrameLine key={frame.seq} frame={frame} />}
    </Tail>
  );
}

const FrameLine = memo(function FrameLine({ frame }: { frame: Frame }) {
  return (
    <div className="line">
      <time>{formatClock(frame.ts)}</time>
      <span className="line-kind">{frame.sent ? "→ sent" : "← got"}</span>
      <pre className="grow">
        {frame.cut ? visible(frame.text) : <Highlighted text={visible(frame.text.trimEnd())} />}
        {frame.cut && <span className="faint"> … of {formatBytes(frame.size)}</span>}
      </pre>
    </div>
  );
});
