// The background hub owes nothing to the program that started it, and is replaced while clients are connected.

import assert from "node:assert/strict";
import { copyFileSync, renameSync, rmSync } from "node:fs";
import { test } from "node:test";
import { IS_WINDOWS, isRunning, PATCHBAY, scratchHome, textOf, untilGone } from "../rig/index.mjs";
import { installPatchbay, sdkClient } from "./setup.mjs";

test("a program that captures the output of `start` sees its end while the hub runs on", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const { status } = await home.spawn(["start", "alpha"], { stdio: ["pipe", "pipe", "pipe", "pipe"] }).finished();
  assert.equal(status, 0);
  assert.equal((await (await home.hub()).server("alpha")).state, "running");
});

test("a hub that cannot start says why to the command that started it", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const { status, stderr } = await home.cli("start", "alpha", { env: { PATCHBAY_PORT: "none" } });
  assert.notEqual(status, 0);
  assert.match(stderr, /PATCHBAY_PORT/);
});

test("the hub has the user's variables, and not those of the client that started it", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: { ...home.scripted("alpha").entry, command: "node" } });
  const client = await sdkClient(home, { command: PATCHBAY, args: ["connect"], env: { PROJECT_KEY: "private" } });

  const { env, cwd } = JSON.parse(textOf(await client.callTool({ name: "alpha__whoami" })));
  assert.equal(env.PROJECT_KEY, undefined);
  assert.equal(cwd, home.path);
  if (IS_WINDOWS) {
    assert.match(env.PATHEXT, /\.exe/i);
    assert.match(env.COMSPEC, /cmd\.exe$/i);
    assert.equal(env.APPDATA, home.env.APPDATA);
  }
});

// On Windows, Codex and the Python SDK put a server in a job that kills all its processes when it closes, and that
// none may leave. Patchbay does the same, so a second Patchbay stands in for such a client.
test("the hub outlives a client that ends all the processes of its server", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", { start: "always" });
  home.save({ alpha });
  const clientHome = scratchHome(t);
  clientHome.save({ patchbay: { command: PATCHBAY, args: ["connect"], env: home.env } });

  const { pid } = JSON.parse(textOf(await clientHome.json("call", "patchbay", "alpha__whoami")));
  assert.equal((await home.json("status")).servers[0].state, "running");
  assert.equal((await (await home.hub()).json("alpha", "whoami")).pid, pid);
});

test("the program is replaced while a client is connected, and the client goes on with the new one", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha", { start: "always" }) });
  const program = installPatchbay(home);
  const client = await sdkClient(home, { command: program, args: ["connect"] });
  const echo = async (text) => textOf(await client.callTool({ name: "alpha__echo", arguments: { text } }));
  assert.equal(await echo("before"), "before");
  const oldHub = await home.hub();

  // Windows lets a running program be renamed, but neither overwritten nor deleted.
  if (IS_WINDOWS) renameSync(program, `${program}.old`);
  else rmSync(program);
  copyFileSync(PATCHBAY, program);
  assert.equal(await echo("meanwhile"), "meanwhile");
  assert.equal((await home.run(program, ["quit"]).finished()).status, 0);
  await untilGone(oldHub.pid);

  assert.equal(await echo("after"), "after");
  const newHub = await home.hub();
  assert.equal((await newHub.api("hub_info")).command, program);
  await client.close();
  if (IS_WINDOWS) rmSync(`${program}.old`);
  assert.ok(isRunning(newHub.pid));
});
