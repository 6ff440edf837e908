import { useState } from "react";
import type { Trial, VersionChange } from "../api/generated";
import { Button } from "../controls/Button";
import { Badge } from "../controls/layout";
import { Difference, textsOfLines } from "../editor/Difference";
import { counted } from "../text/quantities";
import { escapeControls, escapeInvisible } from "../text/untrusted";

/** How many changed tools are drawn at first. */
const PAGE_SIZE = 25;

/** What a new install changes: its packages, its tools, and how its tests went. */
export function TrialReport({ trial }: { trial: Trial }) {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const { versions, tools, tests, excused_checks } = trial;
  return (
    <>
      {tests && (
        <p className="soft">
          Tests: {tests.totals.passed} passed, {tests.totals.failed} failed, {tests.totals.warned} warned,{" "}
          {tests.totals.skipped} skipped.{" "}
          {excused_checks.length > 0 &&
            `${counted(excused_checks.length, "failure")} did not count, as the server was not seen to pass that before.`}
          {tools.length === 0 && " No tool changes."}
        </p>
      )}
      {versions.length > 0 && <Versions changes={versions} />}
      {tools.slice(0, limit).map(({ tool, kind, lines }) => (
        <div key={tool} className="stack tight">
          <div className="row">
            <h3 className="clip">{escapeInvisible(tool)}</h3>
            <Badge>{kind}</Badge>
          </div>
          <Difference label={`The change of ${tool}`} titles={["Before", "After"]} {...textsOfLines(lines)} />
        </div>
      ))}
      {tools.length > limit && (
        <Button onClick={() => setLimit(limit + 4 * PAGE_SIZE)}>Show more of the {tools.length} changed tools</Button>
      )}
    </>
  );
}

function Versions({ changes }: { changes: VersionChange[] }) {
  return (
    <div className="card">
      <table className="table">
        <thead>
          <tr>
            <th>Package</th>
            <th>Before</th>
            <th>After</th>
          </tr>
        </thead>
        <tbody>
          {changes.map(({ package: name, from, to }) => (
            <tr key={name} className="mono">
              <th scope="row" title={name}>
                {escapeControls(name)}
              </th>
              <td>{escapeControls(from ?? "–")}</td>
              <td>{escapeControls(to ?? "–")}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
