import { useMemo, useState } from "react";
import { type CallDetail, type JsonText, MASK } from "../api/generated";
import { CancelOrSubmit, Dialog } from "../controls/Dialog";
import { Warning } from "../controls/Problem";
import { indentJson, isObject, parseJson, writeJson } from "../json/exact";
import { JsonEditor } from "../json/JsonEditor";
import { escapeControls, shorten } from "../text/untrusted";
import { type Replay, useToolOf } from "./replays";

/** What the user must know before a recorded call is made again. */
export function replayWarnings({ call, read_only }: CallDetail): string[] {
  const warnings: string[] = [];
  if (!read_only) {
    warnings.push(`${escapeControls(shorten(call.tool, 80))} is not marked read-only, so it may change something.`);
  }
  if (!call.by_user && ["refused", "held", "denied"].includes(call.outcome)) {
    warnings.push(`This call was ${call.outcome}. If you run it, it is your own call, and nothing holds it back.`);
  }
  return warnings;
}

type Props = {
  detail: CallDetail;
  /** The replay that is on screen, whose arguments are then edited in place of the recorded ones. */
  replay: Replay | undefined;
  onRun: (args: JsonText) => void;
  onClose: () => void;
};

/** Lets the user change a call's arguments before the call is made again. */
export function EditDialog({ detail, replay, onRun, onClose }: Props) {
  const { call } = detail;
  const [original] = useState(() => indentJson(replay?.arguments ?? call.arguments ?? "{}"));
  const [text, setText] = useState(original);
  const { value, error } = useMemo(() => parseJson(text), [text]);
  const tool = useToolOf(call);

  const warnings: string[] = [];
  if (!replay && call.arguments === null) warnings.push("Its arguments were not recorded.");
  if (!replay && call.arguments_cut) warnings.push("Its arguments were cut, so this is only their start.");
  warnings.push(...replayWarnings(detail));

  let argumentsError: string | undefined;
  if (!isObject(value)) {
    argumentsError = error ?? 'The arguments must be in braces, as in {"name": "value"}';
  } else if (call.arguments_masked && writeJson(value).includes(MASK)) {
    argumentsError = `A key or password was masked. Type it in place of ${MASK} to run the call.`;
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
    <Dialog
      title={`Edit and run ${escapeControls(call.tool)}`}
      onClose={onClose}
      onSubmit={submit}
      hasUnsavedWork={text !== original}
      footer={footer}
    >
      {warnings.length > 0 && (
        <Warning>
          {warnings.map((warning) => (
            <p key={warning}>{warning}</p>
          ))}
        </Warning>
      )}
      <JsonEditor
        label="Arguments as JSON"
        value={text}
        onChange={setText}
        schema={tool?.schema}
        error={argumentsError}
        autoFocus
      />
    </Dialog>
  );
}
