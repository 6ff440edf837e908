import { expect, test } from "vitest";
import { rank } from "./rank";

const ITEMS = [
  { label: "Stop profiles" },
  { label: "read_file", detail: "files" },
  { label: "Stop files" },
  { label: "files" },
];
const labels = (search) => rank(ITEMS, search).map(({ label }) => label);

test("a whole name comes first, then the start of a word", () => {
  expect(labels("Files")).toEqual(["files", "Stop files", "Stop profiles", "read_file"]);
});

test("a tool is found by its server and its name, in any order", () => {
  expect(labels("files read")).toEqual(["read_file"]);
});
