import { useState } from "react";
import type { DiffLine } from "../api/generated";
import { counted } from "./quantities";
import { revealed } from "./untrusted";
import "./difference.css";

const CONTEXT = 3;
const PAGE = 500;
const SIGNS = { same: " ", removed: "−", added: "+" };

/** A unified diff, without the lines that name its file. */
export function UnifiedDifference({ label, text }: { label: string; text: string }) {
  const lines = text
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split(/\r?\n/)
    .map((line): DiffLine => {
      const sign = line.startsWith("-") ? "removed" : line.startsWith("+") ? "added" : "same";
      return { sign, text: line.replace(/^[-+ ]/, "") };
    });
  return <Difference label={label} lines={lines} unfolded />;
}

type Props = { label: string; lines: DiffLine[]; unfolded?: boolean };

/** The lines that differ, each with those around it. The rest unfolds on request. */
export function Difference({ label, lines, unfolded = false }: Props) {
  const [whole, setWhole] = useState(unfolded);
  const [limit, setLimit] = useState(PAGE);
  const isShown = (index: number) =>
    whole || lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(({ sign }) => sign !== "same");
  const rows = lines.flatMap((line, index) => {
    if (isShown(index)) return { index, line };
    return index === 0 || isShown(index - 1) ? { index, line: undefined } : [];
  });
  return (
    <div className="difference" role="group" aria-label={label}>
      {rows.slice(0, limit).map(({ index, line }) =>
        line ? (
          <div key={index} className={`difference-${line.sign}`}>
            <span>{SIGNS[line.sign]}</span>
            <pre>{revealed(line.text)}</pre>
          </div>
        ) : (
          <button key={index} type="button" className="faint" onClick={() => setWhole(true)}>
            Show unchanged lines
          </button>
        ),
      )}
      {rows.length > limit && (
        <button type="button" className="faint" onClick={() => setLimit(limit + 4 * PAGE)}>
          Show more ({counted(rows.length - limit, "line")} left)
        </button>
      )}
    </div>
  );
}
