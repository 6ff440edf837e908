import { LoaderCircle } from "lucide-react";
import type { TestReport } from "../api/generated";
import { Badge } from "../controls/layout";
import { counted, formatDuration } from "../text/quantities";
import type { Run } from "./runs";

/** How a run stands, in a few words. */
export function Verdict({ run, isOutOfDate }: { run: Run; isOutOfDate: boolean }) {
  if (run.state === "running") {
    return (
      <>
        <LoaderCircle className="test-spinner" />
        <span className="soft clip">{run.step ?? "Testing…"}</span>
      </>
    );
  }
  if (run.state === "asking") return <Badge tone="warn">Waiting for your answer</Badge>;
  if (run.state === "refused") return <Badge>{run.problem.code === "cancelled" ? "Cancelled" : "Not run"}</Badge>;
  if (isOutOfDate) return <Badge>Out of date</Badge>;
  const { badge, tone, note } = judge(run.report);
  const facts = note ? `${note} · ${formatDuration(run.report.duration_ms)}` : formatDuration(run.report.duration_ms);
  return (
    <>
      <Badge tone={tone}>{badge}</Badge>
      <span className="faint clip" title={facts}>
        {facts}
      </span>
    </>
  );
}

function judge(report: TestReport): { badge: string; tone?: "good" | "warn" | "bad"; note?: string } {
  const { failed, warned } = report.totals;
  const { passed: passedCases, skipped: skippedCases } = report.case_totals;
  if (report.cancelled) return { badge: "Cancelled" };
  if (failed > 0) return { badge: "Failed", tone: "bad", note: `${failed} failed` };
  const notes = [];
  if (skippedCases > 0) notes.push(`${counted(skippedCases, "case")} skipped`);
  if (warned > 0) notes.push(counted(warned, "warning"));
  const note = notes.join(" · ");
  if (passedCases > 0) return { badge: "Passed", tone: "good", note };
  if (skippedCases > 0) return { badge: "No case ran", tone: "warn", note };
  return { badge: "Checks passed", tone: "good", note: ["no cases", ...notes].join(" · ") };
}
