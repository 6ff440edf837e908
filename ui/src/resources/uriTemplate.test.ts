import { expect, test } from "vitest";
import { expand, variablesOf } from "./uriTemplate";

test.each([
  ["note://{title}", "note://a%20b%2Fc"],
  ["file:///{+title}", "file:///a%20b/c"],
  ["repo://x{/title*}", "repo://x/a%20b/c"],
  ["find://x{?title,absent,n}", "find://x?title=a%20b%2Fc&n=2"],
  ["find://x{?absent}", "find://x"],
  ["note://{title:1}{.n}{#n}", "note://a.2#2"],
])("%s expands to %s", (template, uri) => {
  expect(expand(template, { title: "a b/c", n: "2" })).toBe(uri);
});

test("a query's variables are optional", () => {
  expect(variablesOf("x://{id}{?page}")).toEqual([
    { name: "id", required: true },
    { name: "page", required: false },
  ]);
});
