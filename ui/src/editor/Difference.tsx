import { lazy, Suspense, useState } from "react";
import type { DiffLine } from "../api/generated";
import "./editor.css";

const CodeMirrorDifference = lazy(() => import("./CodeMirrorDifference"));

/** Up to this many lines are always shown whole. */
const MAX_UNFOLDED_LINES = 16;

export type Texts = { before: string; after: string };

type Props = Texts & {
  label: string;
  /** What the two texts are called, such as Expected and Actual. */
  titles: [before: string, after: string];
};

/** How one text differs from another. Long runs of equal lines are folded. */
export function Difference({ label, titles, before, after }: Props) {
  const [showsAll, setShowsAll] = useState(false);
  const isLong = after.split("\n", MAX_UNFOLDED_LINES + 1).length > MAX_UNFOLDED_LINES;
  return (
    <div className="difference" role="group" aria-label={label}>
      <div className="row difference-legend">
        <span className="bad">− {titles[0]}</span>
        <span className="good grow">+ {titles[1]}</span>
        {isLong && (
          <button type="button" className="link" onClick={() => setShowsAll(!showsAll)}>
            {showsAll ? "Show only the changes" : "Show all lines"}
          </button>
        )}
      </div>
      <Suspense>
        <CodeMirrorDifference label={titles.join(" and ")} before={before} after={after} folds={isLong && !showsAll} />
      </Suspense>
    </div>
  );
}

export function textsOfLines(lines: DiffLine[]): Texts {
  const without = (other: DiffLine["sign"]) => lines.filter(({ sign }) => sign !== other).map(({ text }) => text);
  return { before: without("added").join("\n"), after: without("removed").join("\n") };
}

/** The parts of two files that a unified diff has, with "⋯" where it leaves lines out. */
export function textsOfUnifiedDiff(diff: string): Texts {
  const lines: DiffLine[] = [];
  let hasBegun = false;
  for (const line of diff.trimEnd().split(/\r?\n/)) {
    const text = line.slice(1);
    if (line.startsWith("@@")) {
      if (hasBegun) lines.push({ sign: "same", text: "⋯" });
      hasBegun = true;
    } else if (hasBegun && line.startsWith("-")) {
      lines.push({ sign: "removed", text });
    } else if (hasBegun && line.startsWith("+")) {
      lines.push({ sign: "added", text });
    } else if (hasBegun && line.startsWith(" ")) {
      lines.push({ sign: "same", text });
    }
  }
  return textsOfLines(lines);
}
