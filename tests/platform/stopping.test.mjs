// A server is asked to end before it is killed, and none of its processes outlives Patchbay.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isRunning, scratchHome, serving, untilGone } from "../rig/index.mjs";
import { installLauncher } from "./setup.mjs";

const lastSteps = (server) =>
  server
    .journal()
    .map(({ event }) => event)
    .slice(-2);

test("`stop` closes stdin, then asks the server to end, then kills it and its child", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", "--stubborn", "--child");
  home.save({ alpha });
  await home.ok("start", "alpha");

  await home.ok("stop", "alpha");
  await untilGone(...alpha.pids);
  assert.deepEqual(lastSteps(alpha), ["stdin-closed", "sigterm"]);
});

test("a command with no hub asks a server behind a script to end, and is not interrupted itself", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", "--stubborn");
  home.save({ alpha: { command: installLauncher(home, "gadget", alpha) } });

  await home.ok("tools", "alpha");
  await untilGone(...alpha.pids);
  assert.deepEqual(lastSteps(alpha), ["stdin-closed", "sigterm"]);
});

test("no process outlives a hub that is killed", async (t) => {
  const { hub, alpha } = await serving(t, { alpha: ["--stubborn", "--child"] });
  await hub.api("start_server", { name: "alpha" });
  assert.equal(alpha.pids.filter(isRunning).length, 2);

  await hub.program.kill();
  await untilGone(...alpha.pids);
});

test("`test` tells a server that leaves a child behind from one that does not", async (t) => {
  const home = scratchHome(t);
  const untidy = home.scripted("untidy", "--child");
  home.save({ tidy: home.scripted("tidy"), untidy });

  assert.doesNotMatch(await home.ok("test", "--server", "tidy"), /outlived it/);
  assert.match((await home.cli("test", "--server", "untidy")).stdout, /a process that it had started outlived it/);
  await untilGone(...untidy.pids);
});
