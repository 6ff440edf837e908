import { lazy, Suspense } from "react";
import { Sentence } from "../text/Sentence";
import type { EditorProps } from "./editorProps";
import "./editor.css";

// CodeMirror is as large as all the rest of the UI, and most visits need no editor.
const CodeMirrorEditor = lazy(() => import("./CodeMirrorEditor"));

/** Edits JSON or YAML as text. Its problems are marked in the text, and listed below it. */
export function CodeEditor(props: EditorProps) {
  return (
    <div className="editor">
      <Suspense fallback={<div className="editor-text" />}>
        <CodeMirrorEditor {...props} />
      </Suspense>
      <div className="editor-problems" role="status" tabIndex={props.problems?.length ? 0 : undefined}>
        {props.problems?.map(({ message }, index) => (
          <p key={index}>
            <Sentence text={message} />
          </p>
        ))}
      </div>
    </div>
  );
}
