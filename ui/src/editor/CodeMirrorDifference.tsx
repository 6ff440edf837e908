import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";
import { escapeInvisible } from "../text/untrusted";
import { appearance } from "./appearance";

/** When the time is up, the difference is still right, but marks more than it must. */
const DIFF_LIMITS = { scanLimit: 20_000, timeout: 300 };
/** Three lines stay on each side of a change, and fewer than four are not worth a fold. */
const FOLDING = { margin: 3, minSize: 4 };

// A sign stands before each changed line, so that nothing depends on colour.
const theme = EditorView.theme({
  ".cm-content": { padding: "4px 0" },
  ".cm-line, .cm-deletedLine": { position: "relative", padding: "0 8px 0 22px" },
  ".cm-changedLine::before, .cm-deletedLine::before": { position: "absolute", left: "8px" },
  ".cm-changedLine::before": { content: '"+"' },
  ".cm-deletedLine::before": { content: '"−"' },
  "&.cm-merge-b .cm-changedLine": { background: "var(--good-wash)", color: "var(--good)" },
  "&.cm-merge-b .cm-deletedChunk": { padding: "0", background: "var(--bad-wash)", color: "var(--bad)" },
  "&.cm-editor.cm-merge-b .cm-changedText, &.cm-editor.cm-merge-b .cm-deletedChunk .cm-deletedText": {
    background: "linear-gradient(currentColor, currentColor) bottom / 100% 1px no-repeat",
  },
  "&.cm-merge-b .cm-collapsedLines": { padding: "2px 22px", background: "var(--sunken)", color: "var(--text-faint)" },
});

type Props = { label: string; before: string; after: string; folds: boolean };

export default function CodeMirrorDifference({ label, before, after, folds }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: escapeInvisible(after),
      extensions: [
        theme,
        appearance,
        EditorState.readOnly.of(true),
        EditorView.editable.of(false),
        EditorView.contentAttributes.of({ "aria-label": label }),
        unifiedMergeView({
          original: escapeInvisible(before),
          mergeControls: false,
          gutter: false,
          // Where whole lines come or go, underlining every word of them only hinders reading.
          highlightChanges: before.split("\n").length === after.split("\n").length,
          diffConfig: DIFF_LIMITS,
          collapseUnchanged: folds ? FOLDING : undefined,
        }),
      ],
    });
    return () => view.destroy();
  }, [label, before, after, folds]);
  return <div ref={parent} />;
}
