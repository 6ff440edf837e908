import type { ReactNode } from "react";
import { applies } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { CallDetail, CallRecord, Diagnosis, JsonText, ServerStatus } from "../api/generated";
import { useReply } from "../api/hooks";
import { href, navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Problem, Warning } from "../controls/Problem";
import { Difference, textsOfLines } from "../editor/Difference";
import { indentJson } from "../json/exact";
import { reviewAction } from "../oversight/ToolChanges";
import { ResultPane } from "../results/ResultPane";
import { LongText } from "../text/LongText";
import { formatBytes, formatDuration } from "../text/quantities";
import { escapeControls } from "../text/untrusted";
import { clientOf } from "./CallList";
import { OutcomeBadge, OUTCOMES } from "./outcomes";
import { answerOf, type Replay, useToolOf } from "./replays";

type RecordedProps = {
  detail: CallDetail;
  /** Undefined if the server has been removed, or the tool is Patchbay's own. */
  server: ServerStatus | undefined;
};

export function RecordedCall({ detail: { call, obstacle }, server }: RecordedProps) {
  return (
    <>
      <Summary call={call} server={server} />
      {obstacle && server && (
        <Problem problem={{ ...obstacle, hint: "To run it, give the arguments under Edit and run." }} tone="warn" />
      )}
      {call.arguments !== null && (
        <Arguments json={call.arguments}>
          {formatBytes(call.arguments_size)}
          {call.arguments_masked && " · keys masked, so edit it to run it"}
        </Arguments>
      )}
      <h3>Result</h3>
      <RecordedResult call={call} server={server} />
    </>
  );
}

export function NewCall({ call, replay }: { call: CallRecord; replay: Replay }) {
  const tool = useToolOf(call);
  return (
    <>
      <Arguments json={replay.arguments}>of the new call</Arguments>
      <h3>Result</h3>
      <ResultPane call={replay.call} outputSchema={tool?.outputSchema} />
    </>
  );
}

export function ComparedCalls({ call, replay }: { call: CallRecord; replay: Replay }) {
  const before = indentJson(call.arguments ?? "");
  const after = indentJson(replay.arguments);
  const answer = answerOf(replay);
  return (
    <>
      {call.arguments === null || before === after ? (
        <Arguments json={replay.arguments}>{before === after ? "of both calls" : "of the new call"}</Arguments>
      ) : (
        <section className="stack tight" aria-label="Arguments">
          <h3>Arguments</h3>
          <Difference label="Changed arguments" titles={["Recorded", "New"]} before={before} after={after} />
        </section>
      )}
      <h3>Result</h3>
      {answer !== null && <ComparedResults call={call} result={answer} />}
    </>
  );
}

function Summary({ call, server }: { call: CallRecord; server: ServerStatus | undefined }) {
  let target: ReactNode = call.built_in ? "Patchbay" : escapeControls(call.server);
  if (server) {
    target = (
      <a className="link" href={href("servers", server.name, "tools", call.tool)}>
        {target}
      </a>
    );
  }
  const time = new Date(call.ts).toLocaleString();
  const unbreakableDuration = formatDuration(call.duration_ms).replaceAll(" ", "\u00a0");
  return (
    <div className="stack tight">
      <div className="row call-outcome">
        <OutcomeBadge outcome={call.outcome} />
        <span className="soft">{OUTCOMES[call.outcome].meaning}</span>
      </div>
      <p className="faint wrap">
        Call {call.id} by {clientOf(call)} to {target} · {time} · {unbreakableDuration}
      </p>
    </div>
  );
}

/** `children` is a note beside the heading. */
function Arguments({ json, children }: { json: JsonText; children: ReactNode }) {
  return (
    <section className="stack tight" aria-label="Arguments">
      <h3>
        Arguments <span className="faint">{children}</span>
      </h3>
      <div className="well">
        <LongText text={indentJson(json)} first={1500} json />
      </div>
    </section>
  );
}

function RecordedResult({ call, server }: { call: CallRecord; server: ServerStatus | undefined }) {
  const { result, outcome, duration_ms } = call;
  if (outcome === "cancelled") {
    return <p className="soft">There is none. The server may still have done some or all of the work.</p>;
  }
  if (result === null) {
    return <p className="soft">Only who called what was recorded, and not the arguments or the result.</p>;
  }
  if (call.result_cut) {
    return (
      <>
        <Warning>This is only the start of a result of {formatBytes(call.result_size)}.</Warning>
        <LongText text={result} first={4000} json />
      </>
    );
  }
  if (outcome === "ok" || outcome === "error" || outcome === "rejected") {
    const answer = outcome === "rejected" ? { result: null, error: result } : { result, error: null };
    return <ResultPane call={{ id: "recorded", state: "answered", answer: { ...answer, duration_ms } }} />;
  }
  const problem = JSON.parse(result) as Diagnosis;
  if (outcome === "failed") {
    return (
      <Problem problem={problem}>
        {server && <Button onClick={() => navigate("servers", server.name, "logs")}>Show its log</Button>}
      </Problem>
    );
  }
  // A call that an earlier release has denied is stored with the hint that its model was given.
  const shown = outcome === "denied" ? { ...problem, hint: null } : problem;
  return (
    <Problem problem={shown} tone="warn">
      {outcome === "refused" && problem.code === "denied" && (
        <Button onClick={() => navigate("clients")}>Go to Clients</Button>
      )}
      {outcome === "refused" && server && (problem.code === "disabled" || problem.code === "stopped") && (
        <Button onClick={() => navigate("servers", server.name, "settings")}>Go to its settings</Button>
      )}
      {outcome === "held" && server && <ReviewButton server={server} />}
    </Problem>
  );
}

function ReviewButton({ server }: { server: ServerStatus }) {
  const review = reviewAction(server);
  return applies(review) && <ActionButton action={review} />;
}

function ComparedResults({ call, result }: { call: CallRecord; result: JsonText }) {
  const { data: lines, error } = useReply("compare_results", { id: call.id, result });
  const wasAnswered = call.outcome === "ok" || call.outcome === "error" || call.outcome === "rejected";
  if (!wasAnswered || call.result === null) return <p className="soft">The recorded call has no result to compare.</p>;
  if (!lines) return error && <Problem problem={error} />;
  const isSame = lines.every(({ sign }) => sign === "same");
  return (
    <>
      {call.result_cut && <Warning>Only their starts are compared, since the recorded result was cut.</Warning>}
      {isSame && <p className="soft">The two results are the same.</p>}
      {!isSame && <Difference label="Difference" titles={["Recorded", "New"]} {...textsOfLines(lines)} />}
    </>
  );
}
