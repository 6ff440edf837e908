import { Check, FlaskConical, LoaderCircle, Minus, TriangleAlert, X } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import type { TestResult, TestStatus } from "../api/generated";
import { Segmented } from "../controls/inputs";
import { Badge, Empty } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { UnifiedDifference } from "../text/Difference";
import { formatDuration } from "../text/quantities";
import { Sentence, WithCode } from "../text/Sentence";
import type { Run } from "./runs";

const LOOKS = {
  passed: { Icon: Check, tone: "good" },
  warned: { Icon: TriangleAlert, tone: "warn" },
  failed: { Icon: X, tone: "bad" },
  skipped: { Icon: Minus, tone: "faint" },
} as const;

const FILTERS = [
  ["all", "All"],
  ["problems", "Problems"],
] as const;

const isProblem = ({ status }: TestResult) => status === "failed" || status === "warned";

/** `children` are the buttons at its foot. */
export function Results({ run, children }: { run?: Run; children: ReactNode }) {
  const [chosen, setFilter] = useState<(typeof FILTERS)[number][0]>();
  const filter = chosen ?? (run?.state === "ended" && run.report.totals.failed > 0 ? "problems" : "all");
  const shown = [...(run?.results.entries() ?? [])].filter(([, result]) => filter === "all" || isProblem(result));
  return (
    <section className="pane" aria-label="Test results">
      <div className="bar row">
        <div className="row grow" role="status">
          {run ? <Summary run={run} /> : <h2>Results</h2>}
        </div>
        {run && <Segmented label="Show" options={FILTERS} value={filter} onChange={setFilter} />}
      </div>
      <div className="pane-body stack" tabIndex={0}>
        {!run && (
          <Empty
            icon={FlaskConical}
            title="Not tested yet"
            note="A run starts a fresh copy of the server and checks how it keeps the protocol. Only a suite calls its tools."
          />
        )}
        {run?.state === "refused" && <Problem problem={run.problem} />}
        {shown.length > 0 && (
          <ul>
            {shown.map(([index, result]) => (
              <Row key={`${run?.id} ${index}`} result={result} />
            ))}
          </ul>
        )}
        {run?.state === "ended" && shown.length === 0 && <p className="faint">Nothing failed or warned.</p>}
      </div>
      <div className="pane-foot row">{children}</div>
    </section>
  );
}

function Summary({ run }: { run: Run }) {
  if (run.state === "refused") return <Badge tone="bad">Not run</Badge>;
  if (run.state === "running") {
    return (
      <>
        <LoaderCircle className="test-spinner" />
        <span className="soft clip">{run.step ?? "Testing…"}</span>
      </>
    );
  }
  const { totals, cancelled, duration_ms } = run.report;
  const statuses: TestStatus[] = ["failed", "warned", "passed", "skipped"];
  const counts = statuses.filter((status) => totals[status] > 0).map((status) => `${totals[status]} ${status}`);
  const facts = [...counts, formatDuration(duration_ms)].join(" · ");
  return (
    <>
      {cancelled ? (
        <Badge>Cancelled</Badge>
      ) : totals.failed > 0 ? (
        <Badge tone="bad">Failed</Badge>
      ) : (
        <Badge tone="good">Passed</Badge>
      )}
      <span className="faint clip" title={facts}>
        {facts}
      </span>
    </>
  );
}

const Row = memo(function Row({ result }: { result: TestResult }) {
  const { status, title, message, details, group, id } = result;
  const { Icon, tone } = LOOKS[status];
  const isCase = !id.startsWith(`${group}.`);
  const evidence = [
    ["Request", result.request],
    ["Reply", result.reply],
    ["Expected", result.expected],
    ["Stderr", result.stderr.join("\n")],
  ] as const;
  return (
    <li className={`test test-${status}`}>
      <Icon className={tone} role="img" aria-label={status} />
      <div className="stack tight">
        <div className="row">
          <p className="grow wrap">
            <WithCode text={title} />
            {message && !isProblem(result) && (
              <span className="faint">
                {" "}
                · <WithCode text={message} />
              </span>
            )}
          </p>
          {(isCase || isProblem(result)) && (
            <span className="faint test-id clip">{isCase ? `${group} ${id}` : id}</span>
          )}
        </div>
        {message && isProblem(result) && (
          <p className={`wrap ${tone}`}>
            <Sentence text={message} />
          </p>
        )}
        {details.length > 0 && <pre className="soft">{details.join("\n")}</pre>}
        {result.difference && (
          <UnifiedDifference label="Difference, from expected to actual" text={result.difference} />
        )}
        {evidence.map(
          ([label, text]) =>
            text && (
              <details key={label} open={!result.difference}>
                <summary className="faint">{label}</summary>
                <pre className="well" tabIndex={0}>
                  {text}
                </pre>
              </details>
            ),
        )}
      </div>
    </li>
  );
});
