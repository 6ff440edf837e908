// A server's Tests tab.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openUi } from "./page.mjs";

async function openTests(t) {
  const opened = await openUi(t, (home) => ({ alpha: home.scripted("alpha") }));
  await opened.ui.go("servers", "alpha", "tests");
  await opened.ui.sees("No suite yet");
  return { ...opened, results: opened.page.getByRole("region", { name: "Test results" }) };
}

test("a suite is drafted, edited, saved and run, and results arrive while it runs", async (t) => {
  const { home, servers, ui, results } = await openTests(t);
  await ui.press("Draft from its tools");
  assert.match(await ui.valueOf("Text of the suite"), /- tool: echo/);

  await ui.fill("Text of the suite", "tools:\n  - tool: echo\n    expect: {contain: hi}");
  await ui.press("Save and run");
  await ui.sees("Not saved");
  await ui.sees("Line 3: there is no key contain");

  const suite = `tools:
  - {tool: echo, arguments: {text: "<b>hi</b>"}, expect: {equals: bye}}
  - {tool: wait, arguments: {gate: go}}
`;
  await ui.fill("Text of the suite", suite);
  await ui.press("Save and run");
  await ui.press("Run with these calls");
  await ui.sees("<b>hi</b>", results.getByRole("group", { name: "Difference in the reply" }));
  await ui.sees("call wait", results.getByRole("status"));
  assert.equal(readFileSync(join(home.state, "suites/alpha/main.yaml"), "utf8"), suite);

  await ui.go("servers", "alpha", "logs");
  servers.alpha.open("go");
  await ui.go("servers", "alpha", "tests");
  await ui.sees("1 failed", results.getByRole("status"));
  await ui.sees("call echo", results);
  assert.equal(await results.getByText("call wait").count(), 0);
  await ui.press("All");
  await ui.sees("call wait", results);
});

test("a run is cancelled, and a suite is deleted after asking", async (t) => {
  const { servers, ui, results } = await openTests(t);
  await ui.press("New suite");
  await ui.fill("Name of the suite", "slow.yaml");
  await ui.fill("Text of the suite", "tools: [{tool: wait}]");
  await ui.press("Save and run");
  await ui.press("Run with this call");
  await servers.alpha.untilCalled("wait");
  await ui.press("Cancel", results);
  await ui.sees("Cancelled", results);

  await ui.press("Delete the suite");
  await ui.sees("Delete slow.yaml?", ui.dialog);
  await ui.press("Delete", ui.dialog);
  await ui.sees("No suite yet");
});
