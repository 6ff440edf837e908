import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView, highlightSpecialChars } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** The content security policy admits a style element only with the nonce that the one in index.html was given. */
const nonce = document.querySelector("style")?.nonce ?? "";

// These rules are not in editor.css because they must outrank those that CodeMirror adds by itself.
const theme = EditorView.theme({
  "&": { flex: "1", minWidth: "0" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { font: "var(--code)" },
  ".cm-content": { padding: "8px 0", caretColor: "var(--text)" },
  ".cm-line": { padding: "0 10px" },
  ".cm-gutters": { border: "none", background: "var(--sunken)", color: "var(--text-faint)" },
  ".cm-placeholder": { position: "absolute", color: "var(--text-faint)" },
  ".cm-specialChar": { color: "var(--bad)" },
  ".cm-tooltip": {
    border: "1px solid var(--line-strong)",
    borderRadius: "var(--radius)",
    background: "var(--raised)",
    boxShadow: "var(--shadow-large)",
    color: "var(--text)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { font: "var(--code)" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-solid)", color: "var(--on-solid)" },
  ".cm-completionDetail": { fontStyle: "normal" },
});

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--syntax-key)" },
  { tag: tags.string, color: "var(--syntax-string)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--syntax-literal)" },
  { tag: tags.comment, color: "var(--text-faint)" },
]);

/** What every CodeMirror view in the window shares. */
export const appearance: Extension = [
  EditorView.cspNonce.of(nonce),
  EditorView.lineWrapping,
  theme,
  syntaxHighlighting(colours),
  highlightSpecialChars(),
];
