import { CodeEditor } from "../editor/CodeEditor";
import type { EditorProps } from "../editor/editorProps";

type Props = Omit<EditorProps, "language" | "problems"> & { error?: string };

/** Edits JSON, in which comments and trailing commas are allowed. */
export function JsonEditor({ error, ...rest }: Props) {
  return <CodeEditor language="json" problems={error ? [{ message: error }] : []} {...rest} />;
}
