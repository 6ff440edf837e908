import { expect, test } from "vitest";
import { rebase } from "./draft";

const base = '{"port": 1, "cwd": "a"}';
const rebased = (text, saved) => {
  const { draft, clashes } = rebase({ text, base }, saved);
  return [draft.text, clashes];
};

test("a draft takes over what was changed elsewhere, with either side's comments", () => {
  expect(rebased('{"port": 2, /* mine */ "cwd": "a"}', '{"port": 1, "cwd": "b"}')).toEqual([
    '{"port": 2, /* mine */ "cwd": "b"}',
    [],
  ]);
  expect(rebased('{"port": 2, "cwd": "a"}', '{"port": 1 /* theirs */}')).toEqual(['{"port": 2 /* theirs */}', []]);
});

test("what both sides changed in different ways is named", () => {
  expect(rebased('{"port": 2, "cwd": "c"}', '{"port": 3, "cwd": "c"}')).toEqual([
    '{"port": 2, "cwd": "c"}',
    ["`port`"],
  ]);
  expect(rebased(`// mine\n${base}`, `// theirs\n${base}`)[1]).toEqual(["comments"]);
});
