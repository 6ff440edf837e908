import { Play, Undo2 } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { type Action, useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { shortcutLabel } from "../actions/shortcuts";
import type { JsonText, ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { useStore } from "../api/store";
import { Segmented } from "../controls/inputs";
import { reportDone } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { focusFirstControl, focusFirstError } from "../forms/focus";
import { SchemaForm } from "../forms/SchemaForm";
import { errorLines, NO_ERRORS, validate, type ValidationErrors } from "../forms/validate";
import { indentJson, type Json, type JsonObject, writeJson } from "../json/exact";
import { JsonEditor } from "../json/JsonEditor";
import { usePreference } from "../preferences/preferences";
import { useHasChanged } from "../resources/changes";
import { ResultNote, ResultPane } from "../results/ResultPane";
import { LongText } from "../text/LongText";
import { blankArguments, keyOf, markArgumentsUsed, rememberArguments, useArguments } from "./arguments";
import { readArguments, withValues } from "./argumentsText";
import { type Call, cancelAction, makeCall, useCall } from "./calls";
import { Description } from "./Description";
import { focusRequest } from "./openForm";
import { remediesOfCall } from "./remedies";
import { usePastedArguments } from "./usePastedArguments";
import "./calls.css";

/** A tool, resource or prompt. */
export type Callable = {
  id: string;
  label: string;
  description?: string;
  schema: Json;
  outputSchema?: Json;
  definition: JsonText;
};

type Props = {
  server: ServerStatus;
  method: string;
  verb: string;
  callable: Callable;
  /** The request's params, given the form's values. */
  params: (values: JsonObject) => JsonObject;
  badges?: ReactNode;
  suggest?: (name: string, text: string, values: JsonObject) => Promise<string[]>;
  /** Further controls, below the form. */
  extras?: (values: JsonObject | undefined) => ReactNode;
  /** What can be done with the call whose result is shown. */
  resultActions?: (call: Call) => Action[];
};

const VIEWS = [
  ["form", "Form"],
  ["json", "JSON"],
] as const;

/** The arguments of a tool, resource or prompt beside its latest result. */
export function CallEditor({ server, method, verb, callable, params, badges, suggest, extras, resultActions }: Props) {
  const hub = useHub();
  const { schema } = callable;
  const target = { server: server.name, method, id: callable.id };
  const call = useCall(keyOf(target));
  const [text, setText] = useArguments(target, schema);
  const [preferredView, setView] = usePreference("argumentsView");
  // The schema's objections are shown only once the user has tried to run the call.
  const [showsErrors, setShowsErrors] = useState(false);
  const { values, error } = useMemo(() => readArguments(text), [text]);
  const errors = useMemo(
    () => (showsErrors && values ? validate(schema, values) : NO_ERRORS),
    [showsErrors, schema, values],
  );
  const view = values ? preferredView : "json";
  const body = useRef<HTMLDivElement>(null);
  const wasAskedToFocus = useFocusRequest(server.name, callable.id, body);

  // A quick call has ended by the time of an impatient second press, which must not make it again.
  const [press, setPress] = useState({ count: 0, text: "" });
  const hasPressSettled = useHasSettled(press.count);
  const wasJustSent = press.count > 0 && press.text === text && !hasPressSettled;
  const canSend = call?.state !== "running" && !!values && !wasJustSent;

  const send = async () => {
    if (!canSend) return;
    setPress({ count: press.count + 1, text });
    const request = { method, params: writeJson(params(values)), argumentsText: text };
    const { state } = await makeCall(hub, keyOf(target), request);
    // The hub recognises stored secrets only after it has started a server, and an answer proves that it has.
    if (state !== "answered") return;
    markArgumentsUsed(target, text);
    await rememberArguments(hub, target, values, schema);
  };
  const run = {
    label: `${verb} ${callable.label}`,
    shortLabel: verb,
    icon: Play,
    shortcut: "mod+enter",
    applies: canSend,
    run: async () => {
      const isValid = !values || validate(schema, values).size === 0;
      flushSync(() => setShowsErrors(!isValid));
      if (isValid) await send();
      else focusFirstError(body.current);
    },
  };
  // Sending what the schema forbids is a fair test of a server. It has its own button, and no shortcut.
  const runAnyway = {
    label: `${verb} ${callable.label} anyway`,
    shortLabel: `${verb} anyway`,
    icon: Play,
    applies: canSend && errors.size > 0,
    run: send,
  };
  const replaceText = (next: string, message: string) => {
    if (next === text) return;
    setText(next);
    setShowsErrors(false);
    reportDone(message, async () => setText(text));
  };
  usePastedArguments(schema, (pasted) => replaceText(pasted, "What you pasted has replaced the arguments"));
  const reset = {
    label: "Reset the arguments",
    icon: Undo2,
    run: () => replaceText(blankArguments(schema), "The arguments were reset"),
  };
  const cancel = cancelAction(hub, call);
  const actions = call ? [...remediesOfCall(hub, server, call), ...(resultActions?.(call) ?? [])] : [];
  useRegisterActions([run, runAnyway, cancel, reset, ...actions]);

  const sent = call?.sent;
  const isOfOtherArguments = !!sent && (!values || sent.params !== writeJson(params(values)));
  const hasChanged = useHasChanged(server.name, call);
  const note = sent && (
    <>
      {isOfOtherArguments && (
        <ResultNote
          button="Put them back"
          onClick={() => replaceText(sent.argumentsText ?? text, "The arguments of the result are back")}
        >
          You have edited the arguments since this call.
        </ResultNote>
      )}
      {hasChanged && (
        <ResultNote button="Read again" onClick={() => void makeCall(hub, keyOf(target), sent)}>
          The server says that this has changed since it was read.
        </ResultNote>
      )}
    </>
  );

  return (
    <>
      <section className="pane" aria-label="Arguments" data-form>
        <div className="bar row">
          <h2 className="call-name grow" title={callable.label}>
            {callable.label}
          </h2>
          <Segmented label="Edit as" options={VIEWS} value={view} onChange={setView} />
        </div>
        <div ref={body} className="pane-body stack" tabIndex={-1}>
          <div className="row call-badges">{badges}</div>
          {callable.description && <Description text={callable.description} />}
          {view === "form" && values ? (
            <SchemaForm
              schema={schema}
              value={values}
              errors={errors}
              suggest={suggest && ((name, typed) => suggest(name, typed, values))}
              onChange={(next) => setText(withValues(text, next))}
            />
          ) : (
            <JsonEditor
              label="Arguments as JSON"
              value={text}
              onChange={(next) => {
                // The form must not replace the editor at the moment when broken JSON is whole again.
                setView("json");
                setText(next);
              }}
              schema={schema}
              error={error}
              autoFocus={wasAskedToFocus}
            />
          )}
          {extras?.(values)}
          <details className="call-definition">
            <summary className="faint">Definition</summary>
            <LongText text={indentJson(callable.definition)} json />
          </details>
        </div>
        {errors.size > 0 && <Objection errors={errors} listsErrors={view === "json"} runAnyway={runAnyway} />}
        <div className="pane-foot row">
          <ActionButton action={reset} show="icon" />
          <div className="grow" />
          <ActionButton
            action={run}
            tone="primary"
            show="shortcut"
            className="call-run"
            disabled={false}
            aria-disabled={!canSend}
          />
        </div>
      </section>
      <ResultPane
        call={call}
        hint={`Press ${shortcutLabel(run.shortcut)} to ${verb.toLowerCase()} it.`}
        outputSchema={callable.outputSchema}
        isOutOfDate={hasChanged}
        note={note}
        cancel={cancel}
        actions={actions}
      />
    </>
  );
}

/** Moves the focus into `form` when `openForm` asks for that, and says whether it has ever asked. */
function useFocusRequest(server: string, id: string, form: { current: HTMLElement | null }): boolean {
  const request = useStore(focusRequest);
  const isAsked = request?.server === server && request.id === id;
  const [wasAsked, setWasAsked] = useState(false);
  if (isAsked && !wasAsked) setWasAsked(true);
  useEffect(() => {
    if (!isAsked) return;
    focusRequest.set(null);
    focusFirstControl(form.current);
  }, [isAsked, form]);
  return wasAsked;
}

type ObjectionProps = { errors: ValidationErrors; listsErrors: boolean; runAnyway: Action };

function Objection({ errors, listsErrors, runAnyway }: ObjectionProps) {
  return (
    <div className="call-objection stack tight wrap" role="alert">
      <div className="row">
        <span className="grow">The server may refuse these arguments.</span>
        <ActionButton action={runAnyway} icon={undefined} />
      </div>
      {listsErrors && errorLines(errors).map((line) => <p key={line}>{line}</p>)}
    </div>
  );
}
