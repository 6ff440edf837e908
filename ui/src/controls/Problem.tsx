import { CircleAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { hintOf } from "../api/backend";
import type { Diagnosis } from "../api/generated";
import { Sentence } from "../text/Sentence";
import { escapeTerminalLine } from "../text/untrusted";

type Props = { problem: Diagnosis; tone?: "bad" | "warn"; children?: ReactNode };

/** A diagnosis: what happened, the evidence, and what to do. `children` are the buttons that do it. */
export function Problem({ problem, tone = "bad", children }: Props) {
  const hint = hintOf(problem);
  return (
    <div className={`notice notice-${tone}`} role="alert">
      {tone === "bad" ? <CircleAlert /> : <TriangleAlert />}
      <div className="stack tight grow">
        <p className="notice-message">
          <Sentence text={problem.message} />
        </p>
        {problem.evidence.length > 0 && (
          <pre className="notice-evidence" tabIndex={0}>
            {escapeTerminalLine(problem.evidence.join("\n"))}
          </pre>
        )}
        {hint && (
          <p className="soft">
            <Sentence text={hint} />
          </p>
        )}
        {children && <div className="row notice-actions">{children}</div>}
      </div>
    </div>
  );
}

export function Warning({ children }: { children: ReactNode }) {
  return (
    <div className="notice notice-warn">
      <TriangleAlert />
      <div className="grow">{children}</div>
    </div>
  );
}
