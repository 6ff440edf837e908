import type { Diagnostic } from "@codemirror/lint";
import type { Text } from "@codemirror/state";
import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { validate } from "../forms/validate";
import { type Json, parseJson } from "../json/exact";
import type { Language, TextProblem } from "./editorProps";

/** What to underline: the problems that have a place, and in JSON what breaks the syntax or the schema. */
export function marksOf(
  doc: Text,
  language: Language,
  schema: Json | undefined,
  problems: TextProblem[],
): Diagnostic[] {
  const marks = problems.flatMap((problem) => markOf(doc, problem));
  const text = doc.toString();
  if (language !== "json" || text.trim() === "") return marks;

  const { value, error, position } = parseJson(text);
  if (error !== undefined) marks.push(...markOf(doc, { message: error, ...position }));
  else if (schema !== undefined) marks.push(...schemaMarks(text, value, schema));
  return marks;
}

function markOf(doc: Text, { message, line: lineNumber, column = 1 }: TextProblem): Diagnostic[] {
  if (lineNumber === undefined) return [];
  // The text may have become shorter since the problem was found.
  const line = doc.line(Math.max(1, Math.min(lineNumber, doc.lines)));
  return [{ severity: "error", message, from: Math.min(line.from + column - 1, line.to), to: line.to }];
}

function schemaMarks(text: string, value: Json, schema: Json): Diagnostic[] {
  const root = parseTree(text, [], { allowTrailingComma: true });
  if (!root) return [];

  const marks: Diagnostic[] = [];
  for (const [pointer, message] of validate(schema, value)) {
    const { node, missingKey } = nearestNode(root, pointer);
    const from = node.offset;
    // Of an object or a list only the opening bracket is marked, or a line would run under all that is in it.
    const to = node.children ? from + 1 : from + node.length;
    marks.push({ severity: "warning", message: missingKey ? `${missingKey}: ${message}` : message, from, to });
  }
  return marks;
}

/** The node at a JSON pointer, or else the last one on the way there and the key that it lacks. */
function nearestNode(root: Node, pointer: string): { node: Node; missingKey?: string } {
  let node = root;
  for (const segment of pointer.split("/").slice(1)) {
    const key = segment.replaceAll("~1", "/").replaceAll("~0", "~");
    const child = findNodeAtLocation(node, [node.type === "array" ? Number(key) : key]);
    if (!child) return { node, missingKey: key };
    node = child;
  }
  return { node };
}
