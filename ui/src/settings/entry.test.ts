import { expect, test } from "vitest";
import { readEntry, withFields } from "./entry";

const edit = (text, changes) => withFields(readEntry(text), changes);

test("an edit keeps comments, unknown keys and every other argument", () => {
  const text = `{
  // Pinned on purpose.
  "command": "npx",
  "args": ["a b", "", "--x=\\"y\\""],
  "theirs": 12345678901234567890
}`;
  expect(edit(text, { command: "uvx" })).toBe(text.replace("npx", "uvx"));
});

test("a key is written as the entry spells it", () => {
  const edited = edit('{"type": "http", "authToken": "a"}', { transport: "sse", auth_token: "b" });
  expect(JSON.parse(edited)).toEqual({ type: "sse", authToken: "b" });
});

test("any key can be removed or added, whatever the layout", () => {
  for (const text of [
    '{"port":1}',
    '{"port": 1,}',
    '{"port":1,"args":[2],"env":{}}',
    '{\n  "port": 1, // one\n  "args": 2, // two\n}',
    '{\n  // one\n  "port": 1, // two\n}',
  ]) {
    const { fields } = readEntry(text);
    for (const key of Object.keys(fields)) {
      expect(readEntry(edit(text, { [key]: undefined }))).toEqual({
        text: expect.any(String),
        fields: { ...fields, [key]: undefined },
      });
    }
    expect(readEntry(edit(text, { expires_at: 1, cwd: undefined })).fields).toEqual({ ...fields, expires_at: 1 });
  }
});

test("removing a key keeps the comments around it", () => {
  const text = '{\n  "port": 1, // about port\n  "args": 2\n  // about nothing\n}';
  expect(edit(text, { args: undefined })).toBe('{\n  "port": 1 // about port\n  // about nothing\n}');
});

test("any list can be made any other, whatever the layout, and keeps its comments", () => {
  const lists = [["a"], ["x", "a", "b"], ["a", "x", "y", "b"], ["a", "b", "x"], ["b"], ["x", "y", "z"], ["b", "a"]];
  for (const args of [
    '["a","b"] /* kept */',
    '["a", /* kept */ "b",]',
    '[\n    "a", // kept\n    "b"\n  ]',
    '[ // kept\n    "a",\n    "b", // too\n  ]',
    '["a", // kept\n    "b" // too\n  ]',
    '[\n    "a" // kept\n    , "b"]',
    "[ // kept\n]",
  ]) {
    for (const wanted of lists) {
      const edited = edit(`{\n  "args": ${args}\n}`, { args: wanted });
      expect(readEntry(edited).fields).toEqual({ args: wanted });
      expect(edited).toContain("kept");
    }
  }
});

test("a new item gets a line of its own, after the comment of the item before it", () => {
  const text = '{\n  "args": [\n    "a" // about a\n  ]\n}';
  expect(edit(text, { args: ["a", "b"] })).toBe('{\n  "args": [\n    "a", // about a\n    "b"\n  ]\n}');
});
