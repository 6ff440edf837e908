// A test sends what is written, sees what the window sees, and says plainly what differs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { real, scratchHome } from "../rig/index.mjs";
import { QUICK, report, stdio } from "./running.mjs";

test("a saved server is tested with as many tools as the window lists", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ everything: real.everything() });
  const { tools } = await hub.api("get_lists", { name: "everything", start: true });
  const { of } = await report(home, "--server", "everything", "--tools-test");
  assert.equal(of("tools.list").message, `${tools.length} tools`);
});

test("a call's numbers are saved and sent exactly as they were written", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ alpha: home.scripted("alpha") });
  const args = '{"count":123456789012345678901234567891,"list":[1.10,1e3,"1.10",null,""]}';
  const call = { server: "alpha", tool: "reflect", arguments: args, result: null, error: null };
  for (const suite of ["main.yaml", "other.json"]) {
    const { path } = await hub.api("add_case", { ...call, suite, allow_changes: true, dry_run: false });
    assert.match(readFileSync(path, "utf8"), /: 123456789012345678901234567891,/);
    const { stderr } = await home.cli("test", "--server", "alpha", "--config", path, "--tools-test", "--verbose");
    assert.ok(stderr.includes(`"arguments":${args}`), stderr);
  }
});

test("a failure gives the expected and the actual text, and no validator's own words", async (t) => {
  const home = scratchHome(t);
  const echo = (text, expect) => ({ tool: "echo", arguments: { text }, expect });
  const schema = { properties: { id: { type: "integer" } }, required: ["name"] };
  const tools = [echo("hi", { equals: "bye" }), echo("hi\n", { equals: "hi" }), echo('{"id":"7"}', { schema })];
  const suite = home.write("suite.yaml", { tools });
  const { stdout } = await home.cli("test", ...stdio(home.scripted("alpha")), ...QUICK, "--config", suite);
  assert.match(stdout, /expected +bye\n +actual +hi\n/);
  assert.match(stdout, /expected +"hi"\n +actual +"hi\\n"\n/);
  assert.match(stdout, /at \/id: "7" must be a whole number/);
  assert.match(stdout, /the key "name" is missing/);
  assert.doesNotMatch(stdout, /@@/);
});
