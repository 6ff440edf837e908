import { Ban, CornerDownLeft } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { Answer } from "../api/generated";
import type { Call, Progress } from "../calls/calls";
import { CopyButton } from "../controls/Button";
import { ErrorBoundary } from "../controls/ErrorBoundary";
import { Segmented } from "../controls/inputs";
import { Badge, Empty } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { asList, asObject, asText, indentJson, type Json, parseObject } from "../json/exact";
import { LongText } from "../text/LongText";
import { formatBytes, formatClock, formatDuration } from "../text/quantities";
import { useNow } from "../text/time";
import { MAX_CHECKED_LENGTH, outputSchemaErrors } from "./outputSchema";
import { RenderedError, RenderedResult } from "./Rendered";
import "./results.css";

const VIEWS = [
  ["rendered", "Result"],
  ["raw", "Raw"],
] as const;

const MAX_LISTED_ERRORS = 10;

type Props = {
  call?: Call;
  /** Tells the user how to get a result, while there is no call. */
  hint?: string;
  /** The tool's `outputSchema`, against which a result is checked. */
  outputSchema?: Json;
  isOutOfDate?: boolean;
  /** What the user must know of the call before relying on it, as `ResultNote`s. */
  note?: ReactNode;
  /** Has its button beside a running call. */
  cancel?: Action;
  /** These have their buttons below a call that has ended. */
  actions?: Action[];
};

/** A call's progress while it runs, and then its result or its failure. */
export function ResultPane({ note, actions = [], ...props }: Props) {
  const hasEnded = props.call && props.call.state !== "running";
  return (
    <section className="pane" aria-label="Result">
      <ErrorBoundary key={props.call?.id}>
        <CallState {...props} />
      </ErrorBoundary>
      {note}
      {hasEnded && actions.length > 0 && (
        <div className="pane-foot row result-actions">
          {actions.map((action) => (
            <ActionButton key={action.label} action={action} />
          ))}
        </div>
      )}
    </section>
  );
}

export function ResultNote({ button, onClick, children }: { button: string; onClick: () => void; children: string }) {
  return (
    <p className="result-note">
      {children}{" "}
      <button type="button" className="link" onClick={onClick}>
        {button}
      </button>
    </p>
  );
}

function CallState({ call, hint, cancel, outputSchema, isOutOfDate }: Props) {
  if (!call) return <Empty icon={CornerDownLeft} title="No result yet" note={hint} />;
  if (call.state === "running") return <Running since={call.since} progress={call.progress} cancel={cancel} />;
  if (call.state === "answered") {
    return <AnswerView answer={call.answer} sentAt={call.sent?.at} {...{ outputSchema, isOutOfDate }} />;
  }
  if (call.problem.code === "cancelled") {
    const note = "The server was asked to stop. What it had already done is not undone.";
    return <Empty icon={Ban} title="Cancelled" note={note} />;
  }
  return (
    <div className="pane-body">
      <Problem problem={call.problem} />
    </div>
  );
}

function Running({ since, progress, cancel }: { since: number; progress?: Progress; cancel?: Action }) {
  const elapsed = Math.max(0, useNow(1000) - since);
  return (
    <div className="result-running">
      <div className="bar row result-bar">
        <Badge>running</Badge>
        <span className="faint grow">{elapsed >= 1000 && `${Math.floor(elapsed / 1000)} s`}</span>
        {cancel && <ActionButton action={cancel} show="shortcut" />}
      </div>
      {progress && (
        <div className="pane-body stack tight">
          <progress
            className="result-progress"
            aria-label="Progress"
            max={progress.total ?? undefined}
            value={progress.total ? progress.progress : undefined}
          />
          <div className="row faint">
            <span className="clip grow">{progress.message}</span>
            {progress.progress}
            {progress.total !== null && ` of ${progress.total}`}
          </div>
        </div>
      )}
    </div>
  );
}

type AnswerProps = Pick<Props, "outputSchema" | "isOutOfDate"> & { answer: Answer; sentAt?: number };

/** A server's answer under a bar with its outcome, time and size. */
function AnswerView({ answer, sentAt, outputSchema, isOutOfDate }: AnswerProps) {
  const [view, setView] = useState<(typeof VIEWS)[number][0]>("rendered");
  const raw = answer.result ?? answer.error ?? "null";
  const payload = useMemo(() => parseObject(raw), [raw]);
  const bytes = useMemo(() => new Blob([raw]).size, [raw]);
  const failed = answer.result === null || payload.isError === true;
  const hasSchemaToMeet = outputSchema !== undefined && !failed;
  const isChecked = hasSchemaToMeet && raw.length <= MAX_CHECKED_LENGTH;
  const schemaErrors = useMemo(
    () => (isChecked ? outputSchemaErrors(payload, outputSchema) : []),
    [isChecked, payload, outputSchema],
  );
  const texts = asList(payload.content ?? payload.contents).flatMap((block) => asText(asObject(block).text) ?? []);
  const copiesText = view === "rendered" && texts.length > 0;
  const showsRaw = view === "raw" || Object.keys(payload).length === 0;
  // The pane is drawn again for every key that is typed in the form beside it.
  const content = useMemo(() => {
    if (showsRaw) return <LongText text={indentJson(raw)} json />;
    return answer.result === null ? <RenderedError error={payload} /> : <RenderedResult result={payload} />;
  }, [showsRaw, raw, answer.result, payload]);

  let status = <Badge tone="good">ok</Badge>;
  if (failed) status = <Badge tone="bad">error</Badge>;
  else if (schemaErrors.length > 0) status = <Badge tone="bad">invalid</Badge>;
  else if (isOutOfDate) status = <Badge tone="warn">out of date</Badge>;
  const facts = [formatDuration(answer.duration_ms), formatBytes(bytes)];
  if (sentAt !== undefined) facts.push(`at ${formatClock(sentAt)}`);
  return (
    <>
      <div className="bar row result-bar">
        {status}
        <span className="faint clip grow" title={facts.join(" · ")}>
          {facts.join(" · ")}
        </span>
        <Segmented label="Show" options={VIEWS} value={view} onChange={setView} />
        <CopyButton
          label={copiesText ? "Copy the text" : "Copy the JSON"}
          text={() => (copiesText ? texts.join("\n") : raw)}
        />
      </div>
      <div className="pane-body stack" tabIndex={0}>
        {schemaErrors.length > 0 && <SchemaErrors lines={schemaErrors} />}
        {hasSchemaToMeet && !isChecked && (
          <p className="faint">This result is too large to check against the tool’s output schema.</p>
        )}
        {content}
      </div>
    </>
  );
}

function SchemaErrors({ lines }: { lines: string[] }) {
  return (
    <Warning>
      <p className="notice-message">This result breaks the tool’s own output schema, so a client may refuse it.</p>
      {lines.slice(0, MAX_LISTED_ERRORS).map((line) => (
        <p key={line}>{line}</p>
      ))}
      {lines.length > MAX_LISTED_ERRORS && <p className="soft">There are more.</p>}
    </Warning>
  );
}
