import { expect, test } from "vitest";
import { asks, withAsking, withAskingAll } from "./asking";

test("ticking or unticking one tool changes the answer for no other", () => {
  const tools = ["read", "write_file", "write_note"];
  for (const rules of [[], ["*"], ["write_*"], ["read", "write_*", "!write_note"]]) {
    for (const tool of tools) {
      for (const wanted of [true, false]) {
        const changed = withAsking(rules, tool, wanted);
        expect(tools.map((it) => asks(changed, it))).toEqual(
          tools.map((it) => (it === tool ? wanted : asks(rules, it))),
        );
      }
    }
  }
  expect(withAsking(["*", "!read"], "read", true)).toEqual(["*"]);
});

test("asking about every tool, and then not, leaves those that were picked", () => {
  const all = withAskingAll(["delete", "write_*", "!write_note"], true);
  expect(["read", "write_note"].map((tool) => asks(all, tool))).toEqual([true, true]);
  expect(withAskingAll(all, false)).toEqual(["delete", "write_*"]);
});
