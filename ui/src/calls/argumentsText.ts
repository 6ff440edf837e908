// The arguments as JSON text, which the form and the JSON view both edit.

import { findNodeAtLocation, type JSONPath, parseTree, visit } from "jsonc-parser";
import { isObject, type JsonObject, parseJson, writeJson } from "../json/exact";

export function readArguments(text: string): { values?: JsonObject; error?: string } {
  const { value, error } = parseJson(text.trim() ? text : "{}");
  if (isObject(value)) return { values: value };
  return { error: error ?? 'The arguments must be an object, such as {"key": "value"}' };
}

/** A comment, and the path of the value that it stands above or beside. */
type Comment = { text: string; path: JSONPath; isBeside: boolean };

/** Writes `values` with the comments of `oldText`. The comments of a value that is gone move to the top. */
export function withValues(oldText: string, values: JsonObject): string {
  const text = writeJson(values, "indented");
  const comments = commentsOf(oldText);
  const root = comments.length > 0 && parseTree(text);
  if (!root) return text;

  // Each value begins a line of its own.
  const lines = text.split("\n").map((code) => ({ code, above: [] as string[], beside: [] as string[] }));
  for (const comment of comments) {
    const node = findNodeAtLocation(root, comment.path);
    const lineIndex = text.slice(0, node?.offset ?? 0).split("\n").length - 1;
    lines[lineIndex]?.[comment.isBeside && node ? "beside" : "above"].push(comment.text);
  }
  const written: string[] = [];
  for (const { code, above, beside } of lines) {
    const margin = code.slice(0, code.length - code.trimStart().length);
    // Nothing can follow a comment that begins with two slashes, so only the last stays beside its value.
    for (const comment of [...above, ...beside.slice(0, -1)]) written.push(margin + comment);
    written.push([code, ...beside.slice(-1)].join(" "));
  }
  return written.join("\n");
}

function commentsOf(text: string): Comment[] {
  const comments: Comment[] = [];
  let above: string[] = [];
  let last: { path: JSONPath; line: number } | undefined;
  const reach = (path: JSONPath, line: number) => {
    for (const comment of above) comments.push({ text: comment, path, isBeside: false });
    above = [];
    last = { path, line };
  };
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line, _column, path) => reach(path(), line),
      onArrayBegin: (_offset, _length, line, _column, path) => reach(path(), line),
      onLiteralValue: (_value, _offset, _length, line, _column, path) => reach(path(), line),
      onComment: (offset, length, line) => {
        const comment = text.slice(offset, offset + length);
        if (last?.line === line) comments.push({ text: comment, path: last.path, isBeside: true });
        else above.push(comment);
      },
    },
    { allowTrailingComma: true },
  );
  reach([], 0);
  return comments;
}
