import { ExternalLink } from "lucide-react";
import { useMemo, useRef, useState } from "react";
import { flushSync } from "react-dom";
import type { Question } from "../api/generated";
import { useHub, useReply, useSend } from "../api/hooks";
import { titleOfClient } from "../clients/title";
import { Button } from "../controls/Button";
import { DialogBoundary } from "../controls/Dialog";
import { Problem, Warning } from "../controls/Problem";
import { reportFailure } from "../controls/Toasts";
import { useUnsavedWork } from "../controls/unsavedWork";
import { focusFirstError } from "../forms/focus";
import { SchemaForm } from "../forms/SchemaForm";
import { NO_ERRORS, validate } from "../forms/validate";
import { asObject, asText, type Json, type JsonObject, parseObject, writeJson } from "../json/exact";
import { escapeControls, shorten, webAddress } from "../text/untrusted";
import { WaitingCard } from "./WaitingCard";

/** Puts servers' questions (elicitations) to the user, oldest first. */
export function Questions() {
  const hub = useHub();
  const questions = useReply("list_questions", {}).data ?? [];
  // A question that the user has begun to answer stays, even if the server gives up, so that the typing is not lost.
  const [begun, setBegun] = useState<Question>();
  const question = begun ?? questions[0];
  if (!question) return null;
  const others = questions.filter(({ id }) => id !== question.id);
  const cancel = () => {
    setBegun(undefined);
    hub.send("answer_question", { id: question.id, result: writeJson({ action: "cancel" }) }).catch(reportFailure);
  };
  return (
    <DialogBoundary key={question.id} onClose={cancel}>
      <QuestionCard
        question={question}
        waiting={others.length}
        isWithdrawn={others.length === questions.length}
        onBegin={() => setBegun(question)}
        onDone={() => setBegun(undefined)}
      />
    </DialogBoundary>
  );
}

type CardProps = { question: Question; waiting: number; isWithdrawn: boolean; onBegin: () => void; onDone: () => void };

function QuestionCard({ question, waiting, isWithdrawn, onBegin, onDone }: CardProps) {
  const { id, server, client, params } = question;
  const { backend } = useHub();
  const answering = useSend("answer_question");
  const request = useMemo(() => parseObject(params), [params]);
  const schema = useMemo(() => request.requestedSchema ?? {}, [request]);
  const [edited, setEdited] = useState<JsonObject>();
  const values = edited ?? defaultsOf(schema);
  const [showsErrors, setShowsErrors] = useState(false);
  const form = useRef<HTMLDivElement>(null);
  useUnsavedWork(edited ? `Your answer to the question of ${server}` : null);
  // A question is either a form, or an address for the user to visit.
  const byUrl = request.mode === "url";
  const url = webAddress(asText(request.url) ?? "");
  const errors = validate(schema, values);
  const isAnswered = answering.isPending || answering.isSuccess;
  const canAnswer = !isAnswered && !isWithdrawn;

  const answer = (action: string, content?: JsonObject) => {
    if (canAnswer) answering.mutate({ id, result: writeJson({ action, content }) }, { onSuccess: onDone });
  };
  const submit = () => {
    if (!canAnswer) return;
    if (byUrl) {
      if (url) backend.openUrl(url.href).then(() => answer("accept"), reportFailure);
    } else if (errors.size > 0) {
      flushSync(() => setShowsErrors(true));
      focusFirstError(form.current);
    } else {
      answer("accept", values);
    }
  };
  const edit = (next: JsonObject) => {
    setEdited(next);
    if (!isAnswered) onBegin();
  };

  const hasGivenUp = isWithdrawn && !isAnswered;
  const hasFields = Object.keys(asObject(asObject(schema).properties)).length > 0;
  const buttons = (
    <>
      {/* Discard is not where Send was, since the user may be about to click there. */}
      {hasGivenUp && <Button onClick={onDone}>Discard</Button>}
      {!hasGivenUp && (
        <Button disabled={!canAnswer} onClick={() => answer("decline")}>
          Decline
        </Button>
      )}
      <Button
        tone="primary"
        icon={byUrl ? ExternalLink : undefined}
        disabled={!canAnswer || (byUrl && !url)}
        onClick={submit}
      >
        {byUrl ? "Open in browser" : "Send"}
      </Button>
    </>
  );
  return (
    <WaitingCard
      title={`${server} has a question`}
      waiting={waiting}
      onEscape={edited ? undefined : () => answer("cancel")}
      onSubmit={submit}
      buttons={buttons}
    >
      {hasGivenUp && <Warning>{server} no longer waits for this answer. You can still copy what you typed.</Warning>}
      <p className="wrap dialog-message">{escapeControls(shorten(asText(request.message) ?? "", 4000))}</p>
      {byUrl && <Destination url={url} />}
      {!byUrl && (hasFields || showsErrors) && (
        <div ref={form}>
          <SchemaForm
            isQuestion
            schema={schema}
            value={values}
            onChange={edit}
            errors={showsErrors ? errors : NO_ERRORS}
          />
        </div>
      )}
      {client && <p className="faint wrap">It asks during a call from {escapeControls(titleOfClient(client))}.</p>}
      {answering.error && <Problem problem={answering.error} />}
    </WaitingCard>
  );
}

/** The whole address, and its host as the browser will read it. */
function Destination({ url }: { url: URL | null }) {
  if (!url) return <Warning>It gave an address that is not a web page’s, so Patchbay will not open it.</Warning>;
  return (
    <div className="well wrap">
      <strong>{url.host}</strong>
      <pre className="faint">{shorten(url.href, 2000)}</pre>
    </div>
  );
}

function defaultsOf(schema: Json): JsonObject {
  const properties = Object.entries(asObject(asObject(schema).properties));
  return Object.fromEntries(properties.map(([name, property]) => [name, asObject(property).default ?? undefined]));
}
