import { FlaskConical } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus, TestResult } from "../api/generated";
import { useHub } from "../api/hooks";
import { Segmented } from "../controls/inputs";
import { Empty } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { escapeControls } from "../text/untrusted";
import { ChangesQuestion } from "./ChangesQuestion";
import { remedyForRefusal, remedyForResult } from "./remedies";
import { isProblem, ResultRow } from "./ResultRow";
import { type Run, runTests } from "./runs";
import { Verdict } from "./Verdict";

const FILTERS = [
  ["all", "All"],
  ["problems", "Problems"],
] as const;

type Filter = (typeof FILTERS)[number][0];

type Props = {
  server: ServerStatus;
  run?: Run;
  /** What has changed since the run, if anything has. */
  change?: string;
  /** The buttons below the results. */
  children: ReactNode;
};

/** The results of a test run. */
export function Results({ server, run, change, children }: Props) {
  const hub = useHub();
  // A choice lasts for one run. Otherwise it could hide the failures of the next among all its results.
  const [choice, setChoice] = useState<{ runId: string; filter: Filter }>();
  const hasFailed = run?.state === "ended" && run.report.totals.failed > 0;
  const usualFilter = hasFailed ? "problems" : "all";
  const filter = choice && choice.runId === run?.id ? choice.filter : usualFilter;
  const results = run?.results ?? [];
  const refusal = run?.state === "refused" && run.problem.code !== "cancelled" ? run.problem : undefined;
  const remedy = refusal && remedyForRefusal(hub, server, refusal);
  return (
    <section className="pane" aria-label="Test results">
      <div className="bar row">
        <div className="row grow" role="status">
          {run ? <Verdict run={run} isOutOfDate={change !== undefined} /> : <h2>Results</h2>}
        </div>
        {run && results.length > 0 && (
          <Segmented
            label="Show"
            options={FILTERS}
            value={filter}
            onChange={(filter) => setChoice({ runId: run.id, filter })}
          />
        )}
      </div>
      <div className="pane-body stack" tabIndex={0}>
        {!run && (
          <Empty
            icon={FlaskConical}
            title="Not tested yet"
            note="Run checks that the server follows MCP, and makes the calls in its suites. They reach your real files and accounts, so you are asked before any that may change something."
          />
        )}
        {run && change && <Warning>{change} since this run. Run the tests again for results that hold now.</Warning>}
        {run?.state === "asking" && (
          <ChangesQuestion
            runId={run.id}
            calls={run.calls}
            onAnswer={(allowed) => void runTests(hub, server.name, allowed)}
          />
        )}
        {refusal && <Problem problem={refusal}>{remedy && <ActionButton action={remedy} />}</Problem>}
        {inGroups(results).map(([title, members]) => (
          <Group
            key={`${run?.id} ${title}`}
            title={title}
            results={members}
            filter={filter}
            remedyFor={(result) => remedyForResult(hub, server, result)}
          />
        ))}
      </div>
      <div className="pane-foot row">{children}</div>
    </section>
  );
}

/** The results of each suite under its name, and then those of the built-in checks. */
function inGroups(results: TestResult[]): [title: string, results: TestResult[]][] {
  const bySuite = new Map<string, TestResult[]>();
  const checks: TestResult[] = [];
  for (const result of results) {
    // The id of a built-in check begins with its group. The group of any other result is its suite.
    if (result.id.startsWith(`${result.group}.`)) checks.push(result);
    else if (bySuite.has(result.group)) bySuite.get(result.group)?.push(result);
    else bySuite.set(result.group, [result]);
  }
  return checks.length > 0 ? [...bySuite, ["Built-in checks", checks]] : [...bySuite];
}

type GroupProps = {
  title: string;
  results: TestResult[];
  filter: Filter;
  remedyFor: (result: TestResult) => Action | undefined;
};

function Group({ title, results, filter, remedyFor }: GroupProps) {
  const counts = [];
  for (const status of ["failed", "warned", "passed", "skipped"]) {
    const count = results.filter((result) => result.status === status).length;
    if (count > 0) counts.push(`${count} ${status}`);
  }
  const shown = [...results.entries()].filter(([, result]) => filter === "all" || isProblem(result));
  return (
    <div className="stack tight">
      <h3 className="wrap">
        {escapeControls(title)} <span className="faint">· {counts.join(", ")}</span>
      </h3>
      {shown.length > 0 && (
        <ul>
          {shown.map(([index, result]) => (
            <ResultRow key={index} result={result} remedy={remedyFor(result)} />
          ))}
        </ul>
      )}
    </div>
  );
}
