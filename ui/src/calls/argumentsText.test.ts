import { expect, test } from "vitest";
import { readArguments, withValues } from "./argumentsText";

const TEXT = `// all of it
{
  // the guild
  "id": 1234567890123456789, // not the channel
  "tags": [
    "a" /* first */
  ]
}`;

test("comments stay with their values when another value is set", () => {
  const { values } = readArguments(TEXT);
  expect(withValues(TEXT, { ...values, url: "https://example.com" })).toBe(
    TEXT.replace("  ]", '  ],\n  "url": "https://example.com"'),
  );
});

test("the comments of a value that is left out are kept", () => {
  expect(withValues(TEXT, {})).toBe("// all of it\n// the guild\n// not the channel\n/* first */\n{}");
});
