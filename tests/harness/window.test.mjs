// The requests behind the Tests tab. tests/browser drives the tab itself.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome, untilGone } from "../rig/index.mjs";
import { QUICK, report } from "./running.mjs";

const SUITE = "tools:\n  - tool: echo\n";

test("a suite that the window saves is found by the command line, and a bad save loses nothing", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ alpha: { ...home.scripted("alpha").entry, env: { API_KEY: "marker-7f3a-secret" } } });
  const save = (change) => hub.api("save_suite", { server: "alpha", name: "main.yaml", text: SUITE, ...change });
  await save({ before: null });
  assert.deepEqual(await hub.api("list_suites", { server: "alpha" }), ["main.yaml"]);
  assert.equal((await report(home, "--server", "alpha", ...QUICK)).cases[0].status, "passed");

  const withSecret = `${SUITE}    arguments: {text: marker-7f3a-secret}\n`;
  await assert.rejects(save({ before: null }), /there already is/);
  await assert.rejects(save({ before: "older" }), /changed elsewhere/);
  await assert.rejects(save({ before: SUITE, text: "tools: [" }), /main\.yaml/);
  await assert.rejects(save({ before: SUITE, text: withSecret }), /has a secret in it/);
  await assert.rejects(save({ before: null, name: "../../servers.json" }), /cannot be the name/);
  await assert.rejects(save({ before: null, server: "nobody" }), /no server/);
  const path = join(home.state, "suites/alpha/main.yaml");
  assert.equal(readFileSync(path, "utf8"), SUITE);

  home.write("state/suites/alpha/main.yaml", withSecret);
  const shown = await hub.api("get_suite", { server: "alpha", name: "main.yaml" });
  assert.equal(shown, `${SUITE}    arguments: {text: ••••}\n`);
  await assert.rejects(save({ before: shown, text: `${shown}# edited\n` }), /saving would lose/);
  await hub.api("remove_suite", { server: "alpha", name: "main.yaml" });
  assert.ok(!existsSync(path));
});

test("a run can be cancelled, and leaves the shared server alone", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  const hub = await home.serve({ alpha });
  await hub.api("start_server", { name: "alpha" });
  home.write("state/suites/alpha/main.yaml", `${SUITE}  - tool: wait\n`);
  const allowed = await hub.api("list_changing_calls", { server: "alpha", run_id: "one" });
  const running = hub.api("run_tests", { server: "alpha", run_id: "one", allowed });
  await alpha.untilCalled("wait");
  await hub.api("cancel_call", { call_id: "one" });
  const { cancelled, results } = await running;
  assert.deepEqual([cancelled, results.at(-1).id], [true, "tools[0]"]);
  const [shared, ...copies] = alpha.pids;
  for (const copy of copies) await untilGone(copy);
  const [{ state, pid }] = await hub.api("list_servers", {});
  assert.deepEqual([state, pid], ["running", shared]);
});

test("a server's suites follow it to a new name", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  const hub = await home.serve({ alpha });
  await hub.api("save_suite", { server: "alpha", name: "main.yaml", text: SUITE, before: null });

  await hub.api("save_server", { name: "omega", entry: JSON.stringify(alpha.entry), replacing: "alpha" });
  assert.deepEqual(await hub.api("list_suites", { server: "omega" }), ["main.yaml"]);
});
