import { CompletionContext } from "@codemirror/autocomplete";
import { EditorState, Text } from "@codemirror/state";
import { expect, test } from "vitest";
import type { Json } from "../json/exact";
import { completeFromSchema } from "./completion";
import { textsOfUnifiedDiff } from "./Difference";
import type { Language } from "./editorProps";
import { marksOf } from "./marks";

const SCHEMA: Json = {
  type: "object",
  required: ["path"],
  properties: {
    path: { type: "string" },
    pattern: { type: "string" },
    mode: { enum: ["read", "no"] },
    edits: { type: "array", items: { $ref: "#/$defs/edit" } },
  },
  $defs: {
    edit: {
      type: "object",
      properties: { old: { type: "string" }, expect: { type: "object", properties: { once: { type: "boolean" } } } },
    },
  },
};

/** The text after each completion that is offered at the `|`. */
function completed(language: Language, withCursor: string): string[] {
  const text = withCursor.replace("|", "");
  const context = new CompletionContext(EditorState.create({ doc: text }), withCursor.indexOf("|"), false);
  const result = completeFromSchema(context, language, SCHEMA);
  return result?.options.map(({ apply }) => text.slice(0, result.from) + apply + text.slice(result.to)) ?? [];
}

test("JSON completes the keys that an object lacks, and keeps the text around them", () => {
  expect(completed("json", '{"pat|}')).toEqual(['{"path": }', '{"pattern": }']);
  expect(completed("json", '{"path": "a", "pat|"}')).toEqual(['{"path": "a", "pattern": }']);
  expect(completed("json", '{"mo|x": 1}')).toEqual(['{"mode": 1}']);
  expect(completed("json", '{"mo| "path": "a"}')).toEqual(['{"mode":  "path": "a"}']);
  expect(completed("json", '{ // why\n "edits": [{}, {"ol|}]}')).toEqual(['{ // why\n "edits": [{}, {"old": }]}']);
});

test("JSON completes values, and offers nothing in free text or after a closing quote", () => {
  expect(completed("json", '{"mode": "r|"}')).toEqual(['{"mode": "read"}']);
  expect(completed("json", '{"edits": [{"expect": {"once": t|}}]}')).toEqual([
    '{"edits": [{"expect": {"once": true}}]}',
  ]);
  expect(completed("json", '{"path": "r|"}')).toEqual([]);
  expect(completed("json", '{"mode": "read"|}')).toEqual([]);
});

test("YAML completes by indentation, wherever a list's dashes stand", () => {
  expect(completed("yaml", "mo|")).toEqual(["mode: "]);
  expect(completed("yaml", "edits:\n  - ol|")).toEqual(["edits:\n  - old: "]);
  expect(completed("yaml", "edits:\n- old: a\n- old: b\n\n  # why\n  exp|").at(0)).toMatch(/\n {2}expect: $/);
  expect(completed("yaml", "edits:\n  - old: a\n  - expect:\n      once: f|").at(0)).toMatch(/once: false$/);
  expect(completed("yaml", "path: some mo|")).toEqual([]);
});

test("YAML quotes a value that would be read as something else", () => {
  expect(completed("yaml", "mode: n|")).toEqual(['mode: "no"']);
});

test("a value that breaks the schema is marked, and a missing key marks its object", () => {
  const text = '{"edits": [{"old": 12}]}';
  const marks = marksOf(Text.of([text]), "json", SCHEMA, []);
  expect(marks.map(({ from, to }) => text.slice(from, to)).sort()).toEqual(["12", "{"]);
  expect(marks.find(({ from }) => from === 0)?.message).toMatch(/^path: /);
});

test("a problem past the end of a shortened text marks its end", () => {
  const marks = marksOf(Text.of(["a: 1"]), "yaml", undefined, [{ message: "wrong", line: 9, column: 30 }]);
  expect(marks).toMatchObject([{ from: 4, to: 4 }]);
});

test("a unified diff gives two texts without its headers", () => {
  const diff = "--- a\n+++ b\n@@ -1,2 +1,2 @@\n {\n--- x\n+y\n@@ -9 +9 @@\n-}\n\\ No newline at end of file\n+};\n";
  expect(textsOfUnifiedDiff(diff)).toEqual({ before: "{\n-- x\n⋯\n}", after: "{\ny\n⋯\n};" });
});
