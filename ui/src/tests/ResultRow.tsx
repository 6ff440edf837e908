import { Check, Minus, TriangleAlert, X } from "lucide-react";
import { memo } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { hintOf } from "../api/backend";
import type { Mismatch, TestResult } from "../api/generated";
import { Difference, textsOfUnifiedDiff } from "../editor/Difference";
import { Sentence, WithCode } from "../text/Sentence";

const STATUS_ICONS = {
  passed: { Icon: Check, tone: "good" },
  warned: { Icon: TriangleAlert, tone: "warn" },
  failed: { Icon: X, tone: "bad" },
  skipped: { Icon: Minus, tone: "faint" },
} as const;

export const isProblem = ({ status }: TestResult) => status === "failed" || status === "warned";

/** One built-in check or one case. `remedy` is what may solve its failure. */
export const ResultRow = memo(function ResultRow({ result, remedy }: { result: TestResult; remedy?: Action }) {
  const { status, title, message, details, line, mismatches } = result;
  const { Icon, tone } = STATUS_ICONS[status];
  const hint = hintOf(result);
  const evidence = [
    ["Expected", mismatches.length > 0 ? null : result.expected],
    ["Reply", result.reply],
    ["Request", result.request],
    ["The server’s log", result.stderr.join("\n")],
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
                · {status === "skipped" && "skipped: "}
                <WithCode text={message} />
              </span>
            )}
          </p>
          {line !== null && <span className="faint test-line">line {line}</span>}
        </div>
        {message && isProblem(result) && (
          <p className={`wrap ${tone}`}>
            <Sentence text={message} />
          </p>
        )}
        {details.length > 0 && <pre className="soft">{details.join("\n")}</pre>}
        {mismatches.map((mismatch, index) => (
          <MismatchView key={index} mismatch={mismatch} showsSubject={mismatches.length > 1} />
        ))}
        {evidence
          .filter(([, text]) => text)
          .map(([label, text]) => (
            <details key={label} open={mismatches.length === 0}>
              <summary className="faint">{label}</summary>
              <pre className="well" tabIndex={0}>
                {text}
              </pre>
            </details>
          ))}
        {hint && (
          <p className="soft wrap">
            <Sentence text={hint} />
          </p>
        )}
        {remedy && (
          <div className="row">
            <ActionButton action={remedy} />
          </div>
        )}
      </div>
    </li>
  );
});

function MismatchView({ mismatch, showsSubject }: { mismatch: Mismatch; showsSubject: boolean }) {
  const { subject, expected, actual, must_equal, changed_lines } = mismatch;
  // Long texts come cut short, and may differ only after the cut. Their changed lines cover the whole.
  const texts =
    changed_lines === null ? { before: expected, after: actual } : textsOfUnifiedDiff(`@@\n${changed_lines}`);
  return (
    <>
      {showsSubject && (
        <p className="faint wrap">
          <Sentence text={subject} />
        </p>
      )}
      {must_equal ? (
        <Difference label={`Difference in ${subject}`} titles={["Expected", "Actual"]} {...texts} />
      ) : (
        <dl className="test-mismatch">
          <dt className="faint">Expected</dt>
          <dd>
            <pre className="well" tabIndex={0}>
              {expected}
            </pre>
          </dd>
          <dt className="faint">Actual</dt>
          <dd>
            <pre className="well" tabIndex={0}>
              {actual || <span className="faint">(empty)</span>}
            </pre>
          </dd>
        </dl>
      )}
    </>
  );
}
