import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { yaml } from "@codemirror/lang-yaml";
import { bracketMatching, indentOnInput } from "@codemirror/language";
import { linter, lintGutter } from "@codemirror/lint";
import { Compartment, EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { jsonc } from "@shopify/lang-jsonc";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { appearance } from "./appearance";
import { completeFromSchema } from "./completion";
import type { EditorProps } from "./editorProps";
import { marksOf } from "./marks";

/** Mod Enter runs or submits what was typed, so the editor must leave that key alone. */
const KEYS = [...defaultKeymap.filter(({ key }) => key !== "Mod-Enter"), ...historyKeymap];
/** Marks wait for a pause in the typing, so that a half-typed value is not underlined. */
const MARK_DELAY_MS = 300;

/** Holds the extensions that follow the props. */
const fromProps = new Compartment();

export default function CodeMirrorEditor(props: EditorProps) {
  const { value, label, language, schema, problems, readOnly = false } = props;
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);

  // CodeMirror ends every line with LF. A text that came with CRLF is given back with CRLF.
  const report = useEffectEvent((text: string) => {
    props.onChange(value.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
  });
  const extensionsFromProps = useEffectEvent((): Extension => [
    language === "json" ? jsonc() : yaml(),
    EditorState.readOnly.of(readOnly),
    EditorView.contentAttributes.of({ "aria-label": label, "aria-invalid": String(!!problems?.length), tabindex: "0" }),
    linter(({ state }) => marksOf(state.doc, language, schema, problems ?? []), { delay: MARK_DELAY_MS }),
  ]);
  const completion = useEffectEvent((context: CompletionContext) => completeFromSchema(context, language, schema));
  const newState = useEffectEvent((text: string) =>
    EditorState.create({
      doc: text,
      extensions: [
        appearance,
        lineNumbers(),
        lintGutter(),
        props.placeholder ? placeholder(props.placeholder) : [],
        history(),
        indentOnInput(),
        bracketMatching(),
        keymap.of(KEYS),
        // In YAML, Enter after a whole word is meant to end the line, so nothing is chosen until an arrow is pressed.
        autocompletion({
          override: [(context) => completion(context)],
          icons: false,
          selectOnOpen: language === "json",
        }),
        fromProps.of(extensionsFromProps()),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) report(state.doc.toString());
        }),
      ],
    }),
  );
  const create = useEffectEvent(() => {
    const created = new EditorView({ state: newState(value), parent: parent.current ?? undefined });
    if (props.autoFocus) {
      const [firstMistake] = marksOf(created.state.doc, language, undefined, problems ?? []);
      if (firstMistake) created.dispatch({ selection: { anchor: firstMistake.from }, scrollIntoView: true });
      // A dialog that is not open yet takes no focus. When it opens, it looks for this mark.
      created.contentDOM.dataset.autofocus = "";
      created.focus();
    }
    return created;
  });

  useLayoutEffect(() => {
    const created = create();
    view.current = created;
    return () => created.destroy();
  }, []);

  // Another text gets a new state. With the old one, Undo would bring back the text of something else.
  useLayoutEffect(() => {
    const isShown = view.current?.state.doc.toString() === value.replace(/\r\n?/g, "\n");
    if (!isShown) view.current?.setState(newState(value));
  }, [value]);

  const problemsAsText = JSON.stringify(problems);
  useEffect(() => {
    view.current?.dispatch({ effects: fromProps.reconfigure(extensionsFromProps()) });
  }, [label, language, schema, problemsAsText, readOnly]);

  return <div ref={parent} className="editor-text" />;
}
