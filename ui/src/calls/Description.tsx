import { useState } from "react";
import { escapeControls, shorten } from "../text/untrusted";

// A longer description starts folded, so that the form stays in view.
const MAX_UNFOLDED_LENGTH = 240;
const MAX_UNFOLDED_LINES = 4;
/** The rest is under Definition, which draws it a page at a time. */
const MAX_SHOWN_LENGTH = 30_000;

/** What a server says of a tool, resource or prompt. It is plain text: as Markdown, a pattern would lose its stars. */
export function Description({ text }: { text: string }) {
  const [open, setOpen] = useState(false);
  const shown = withoutMargin(escapeControls(shorten(text, MAX_SHOWN_LENGTH)));
  const isLong = shown.length > MAX_UNFOLDED_LENGTH || shown.split("\n").length > MAX_UNFOLDED_LINES;
  return (
    <div className="soft">
      <p className={isLong && !open ? "call-description call-folded" : "call-description"}>{shown}</p>
      {isLong && (
        <button type="button" className="link" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? "Less" : "More"}
        </button>
      )}
    </div>
  );
}

/** Removes the indentation that a docstring has from its source file. */
function withoutMargin(text: string): string {
  const margins = [...text.matchAll(/\n( *)\S/g)].map(([, spaces = ""]) => spaces.length);
  const margin = margins.length > 0 ? Math.min(...margins) : 0;
  return text.replaceAll(`\n${" ".repeat(margin)}`, "\n").trim();
}
