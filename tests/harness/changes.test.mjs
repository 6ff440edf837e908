// A test calls a tool that may change something only if it was asked to.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { real, scratchHome } from "../rig/index.mjs";

test("a saved write_file call leaves later work alone until its `skip` is removed", async (t) => {
  const home = scratchHome(t);
  const path = home.write("files/notes.txt", "");
  home.save({ files: real.filesystem(dirname(path)) });
  await home.ok("call", "files", "write_file", `path=${path}`, "content=trial");
  const saved = await home.json("test", "--save", "1");
  assert.match(saved.warning, /may change real data/);

  writeFileSync(path, "real work");
  assert.match(await home.ok("test", "--server", "files", "--tools-test"), /No case ran/);
  assert.equal(readFileSync(path, "utf8"), "real work");

  writeFileSync(saved.path, readFileSync(saved.path, "utf8").replace(/ *skip:.*\n/, ""));
  assert.doesNotMatch(await home.ok("test", "--server", "files", "--tools-test"), /No case ran/);
  assert.equal(readFileSync(path, "utf8"), "trial");
});

test("a run for the window makes only the calls that were allowed, as they were shown", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  const hub = await home.serve({ alpha });
  const writeSuite = (...texts) =>
    home.write("state/suites/alpha/main.yaml", { tools: texts.map((text) => ({ tool: "echo", arguments: { text } })) });
  const sentTexts = () => alpha.calls("echo").map(({ params }) => params.arguments.text);

  writeSuite("shown", "shown too");
  const allowed = await hub.api("list_changing_calls", { server: "alpha", run_id: "list" });
  assert.deepEqual(
    allowed.map((call) => call.arguments),
    ["{text: shown}", '{text: "shown too"}'],
  );
  await hub.api("run_tests", { server: "alpha", run_id: "unasked" });
  assert.deepEqual(sentTexts(), []);

  writeSuite("shown", "changed since", "added since");
  const { case_totals } = await hub.api("run_tests", { server: "alpha", run_id: "asked", allowed });
  assert.deepEqual(sentTexts(), ["shown"]);
  assert.deepEqual(case_totals, { passed: 1, warned: 0, failed: 0, skipped: 2 });
});
