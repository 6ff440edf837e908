import { useMemo, useState } from "react";
import { type CallDetail, type JsonText, MASK } from "../api/generated";
import { CancelOrSubmit, Dialog } from "../controls/Dialog";
import { Warning } from "../controls/Problem";
import { indentJson, isObject, parseJson, writeJson } from "../json/exact";
import { JsonEditor } from "../json/JsonEditor";
import { escapeControls, shorten } from "../text/untrusted";

/** What the user must know before a recorded call is made again. */
export function replayWarnings({ call, read_only }: CallDetail): string[] {
  if (read_only) return [];
  return [`${escapeControls(shorten(call.tool, 80))} is not marked read-only, so it may change something.`];
}

type Props = { detail: CallDetail; onRun: (args: JsonText) => void; onClose: () => void };

/** Lets the user change a recorded call's arguments before the call is made again. */
export function EditDialog({ detail, onRun, onClose }: Props) {
  const { call } = detail;
  const [text, setText] = useState(() => indentJson(call.arguments ?? "{}"));
  const { value, error } = useMemo(() => parseJson(text), [text]);
  const warnings: string[] = [];
  if (call.arguments === null) warnings.push("Its arguments were not recorded.");
  if (call.arguments_cut) warnings.push("Its arguments were cut, so this is only their start.");
  warnings.push(...replayWarnings(detail));

  let argumentsError: string | undefined;
  if (!isObject(value)) {
    argumentsError = error ?? "The arguments must be an object";
  } else if (call.arguments_masked && writeJson(value).includes(MASK)) {
    argumentsError = `A secret was masked. Type it in place of ${MASK} to run the call.`;
  }

  const submit = () => {
    if (value === undefined || argumentsError) return;
    onClose();
    onRun(writeJson(value));
  };
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={!argumentsError}>
      Run
    </CancelOrSubmit>
  );
  return (
    <Dialog title={`Edit and run ${escapeControls(call.tool)}`} onClose={onClose} onSubmit={submit} footer={footer}>
      {warnings.length > 0 && (
        <Warning>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Warning>
      )}
      <JsonEditor label="Arguments as JSON" value={text} onChange={setText} error={argumentsError} autoFocus />
    </Dialog>
  );
}
