import { useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import type { Frame } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { Button, CopyButton } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Problem, Warning } from "../controls/Problem";
import { indentJson } from "../json/exact";
import { LongText } from "../text/LongText";
import { formatBytes, formatClock } from "../text/quantities";

type Props = { server: string; frame: Frame; onClose: () => void };

/** All of one message, of which the list has only the start. */
export function FrameDialog({ server, frame, onClose }: Props) {
  const query = replyQuery(useHub(), "get_whole_frame", { name: server, seq: frame.seq });
  const { data: whole, error } = useQuery({ ...query, gcTime: 0 });
  const text = useMemo(() => whole && indentJson(whole.text), [whole]);
  const title = `Message ${frame.sent ? "to" : "from"} ${server} at ${formatClock(frame.ts)}`;
  const footer = (
    <>
      {whole && <CopyButton label="Copy the message" text={whole.text} />}
      <Button onClick={onClose}>Close</Button>
    </>
  );
  return (
    <Dialog title={title} size="large" onClose={onClose} footer={footer}>
      {error && !whole && <Problem problem={error} tone="warn" />}
      {whole?.cut && <Warning>This message has {formatBytes(whole.size)}, of which only the start is kept.</Warning>}
      {text !== undefined && <LongText text={text} json />}
    </Dialog>
  );
}
