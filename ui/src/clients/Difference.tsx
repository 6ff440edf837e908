import { visible } from "../text/untrusted";

const SHOWN = 3000;

/** A unified diff, without the two lines that name its file. */
export function Difference({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n").slice(2);
  return (
    <pre className="well difference" role="group" aria-label="Difference" tabIndex={0}>
      {lines.slice(0, SHOWN).map((line, index) => (
        <span key={index} data-sign={line[0]}>
          {visible(line)}
        </span>
      ))}
      {lines.length > SHOWN && <span data-sign="@">and {lines.length - SHOWN} more lines</span>}
    </pre>
  );
}
