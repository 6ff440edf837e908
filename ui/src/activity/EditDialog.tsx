import { useMemo, useState } from "react";
import type { CallDetail, JsonText } from "../api/generated";
import { CancelOrSubmit, Dialog } from "../controls/Dialog";
import { Warning } from "../controls/Problem";
import { indentJson, isObject, parseJson, writeJson } from "../json/exact";
import { JsonEditor } from "../json/JsonEditor";
import { shorten, visible } from "../text/untrusted";

const MASK = "••••";

/** What the user must know before a recorded call is made again. */
export function doubtsAbout({ call, read_only }: CallDetail): string[] {
  return read_only ? [] : [`${visible(shorten(call.tool, 80))} is not marked read-only, so it may change something.`];
}

type Props = { detail: CallDetail; onRun: (args: JsonText) => void; onClose: () => void };

export function EditDialog({ detail, onRun, onClose }: Props) {
  const { call } = detail;
  const [text, setText] = useState(() => indentJson(call.arguments ?? "{}"));
  const { value, error } = useMemo(() => parseJson(text), [text]);
  const doubts = [
    ...(call.arguments === null ? ["Its arguments were not recorded."] : []),
    ...(call.arguments_cut ? ["Its arguments were cut, so this is only their start."] : []),
    ...doubtsAbout(detail),
  ];
  const hasMask = call.arguments_masked && isObject(value) && writeJson(value).includes(MASK);
  const maskError = hasMask ? `A secret was masked. Type it in place of ${MASK} to run the call.` : undefined;
  const submit = () => {
    if (!isObject(value) || hasMask) return;
    onClose();
    onRun(writeJson(value));
  };
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={isObject(value) && !hasMask}>
      Run
    </CancelOrSubmit>
  );
  return (
    <Dialog title={`Edit and run ${visible(call.tool)}`} onClose={onClose} onSubmit={submit} footer={footer}>
      {doubts.length > 0 && (
        <Warning>
          {doubts.map((doubt) => (
            <p key={doubt}>{doubt}</p>
          ))}
        </Warning>
      )}
      <JsonEditor
        label="Arguments as JSON"
        value={text}
        onChange={setText}
        error={error ?? (isObject(value) ? maskError : "The arguments must be an object")}
        data-autofocus
      />
    </Dialog>
  );
}
