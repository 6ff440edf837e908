import type { ReactNode } from "react";
import { escapeControls, shorten } from "../text/untrusted";

/** One part of a result, under a line that says what it is. `aside` goes on the right of that line. */
export function Captioned({ label, aside, children }: { label: string; aside?: ReactNode; children: ReactNode }) {
  const shown = escapeControls(shorten(label, 300));
  return (
    <div className="result-block">
      <div className="row">
        <span className="faint clip grow" title={shown}>
          {shown}
        </span>
        {aside}
      </div>
      {children}
    </div>
  );
}
