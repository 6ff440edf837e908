import { expect, test } from "vitest";
import { indentJson, parseJson, writeJson } from "./exact";

const roundTrip = (text) => writeJson(parseJson(text).value);

test("numbers come back as they were written", () => {
  const text = "[12345678901234567890,-9007199254740993,1.0,1e400,0.1000000000000000055,-0,7]";
  expect(roundTrip(text)).toBe(text);
});

test("a big integer is not rounded in a large text either", () => {
  const text = `{"padding":"${"x".repeat(300_000)}","id":9007199254740993}`;
  expect(roundTrip(text).slice(-22)).toBe('"id":9007199254740993}');
});

test("keys that mean something to JavaScript are ordinary keys", () => {
  const text = '{"__proto__":{"a":1},"constructor":2,"toJSON":3,"text":"4"}';
  expect(roundTrip(text)).toBe(text);
});

test("comments and trailing commas are allowed", () => {
  expect(roundTrip('{ // why\n "a": [1, 2,], }')).toBe('{"a":[1,2]}');
});

test("a syntax error names its line and column", () => {
  expect(parseJson('{\n  "a": 1\n  "b": 2\n}').error).toBe("Line 3, column 3: a comma is missing before this");
  expect(parseJson("").error).toMatch(/a value is missing/);
  expect(parseJson("1 2").error).toMatch(/more text after the end/);
});

test("nesting past the stack is an error, and is shown as it came", () => {
  const deep = "[".repeat(90_000) + "]".repeat(90_000);
  expect(parseJson(deep).error).toBe("Nested too deeply");
  expect(indentJson(deep)).toBe(deep);
});

test("any value is read and written as the platform does", () => {
  let seed = 7;
  const pick = (choices) => choices[(seed = (seed * 48271) % 2147483647) % choices.length];
  const text = () => pick(["", "a b", '"', "\\", "\n\t", "é😀", "\ud800", "// no", "/*", "\u2028"]);
  const some = (make) => Array.from({ length: pick([0, 1, 2, 3]) }, make);
  const value = (depth) =>
    pick([
      text,
      () => pick([null, true, false, 0, -1.5, 1e21, 2 ** 53]),
      () => some(() => depth && value(depth - 1)),
      () => Object.fromEntries(some(() => [text(), depth && value(depth - 1)])),
    ])();
  for (let round = 0; round < 500; round++) {
    const original = value(4);
    expect(indentJson(JSON.stringify(original))).toBe(JSON.stringify(original, null, 2));
  }
});

test("a large text is read as a small one is, with long numbers in strings, keys and values", () => {
  const numbers = "[12345678901234567890,-9007199254740993,1e400,-1.5E-400,0.1000000000000000055,0.1234567890123456,7]";
  const text = `{"a\\\\":${numbers},"12345678901234567890":"\\" 12345678901234567890 \\\\","__proto__":[${numbers}]}`;
  expect(roundTrip(text)).toBe(text);
  expect(roundTrip(text + " ".repeat(300_000))).toBe(text);
  for (const broken of ["{12345678901234567890:1}", "[012345678901234567890]", '["12345678901234567890]']) {
    expect(parseJson(broken + " ".repeat(300_000)).error).toMatch(/^Line 1/);
  }
});
