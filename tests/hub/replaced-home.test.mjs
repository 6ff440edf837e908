// A hub whose home is moved, deleted or replaced ends, since no command could find it any more.

import assert from "node:assert/strict";
import { cpSync, existsSync, linkSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { deleteFolder } from "../rig/files.mjs";
import { scratchHome, serving, untilGone } from "../rig/index.mjs";

// Windows does not let a folder go while a file in it is open.
const UNIX_ONLY = { skip: process.platform === "win32" };

function replaceByCopy(folder) {
  renameSync(folder, `${folder}.old`);
  cpSync(`${folder}.old`, folder, { recursive: true });
}

for (const [how, change] of [
  ["moved", (home) => renameSync(home.state, `${home.state}.old`)],
  ["deleted", (home) => deleteFolder(home.state)],
]) {
  test(
    `serve ends with its servers when its home is ${how}, and does not create the folder again`,
    UNIX_ONLY,
    async (t) => {
      const { home, hub } = await serving(t, { alpha: [] });
      const { pid } = await hub.json("alpha", "whoami");

      await change(home);
      const { status, stderr } = await hub.program.finished();
      assert.equal(status, 1);
      assert.match(stderr, /was moved, deleted or replaced/);
      await untilGone(pid);
      assert.equal(existsSync(home.state), false);
    },
  );
}

test("serve ends when an earlier copy is written over its home", async (t) => {
  const { home } = await serving(t, { alpha: [] });
  const backup = join(home.path, "backup");
  // A hub that has just started may still be writing, and a file that is renamed during the copy fails the copy.
  const isLasting = (path) => !path.endsWith(".draft");
  cpSync(home.state, backup, { recursive: true, filter: isLasting });
  await home.ok("quit");
  const hub = await home.serve();

  cpSync(backup, home.state, { recursive: true });
  assert.equal((await hub.program.finished()).status, 1);
});

test("a linked client moves to a hub of the restored home", UNIX_ONLY, async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const client = await home.connect({ args: ["--server", "alpha"] });
  const { pid } = await client.json("whoami");
  const old = await home.hub();

  replaceByCopy(home.state);
  await untilGone(old.pid, pid);
  assert.equal(await client.text("echo", { text: "back" }), "back");
  assert.notEqual((await home.hub()).pid, old.pid);
});

/** The hub is not told of a change to a folder above the home, since it watches only the home. */
async function servingInSubfolder(t) {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  home.state = home.env.PATCHBAY_HOME = home.folder("above/state");
  home.write("above/state/servers.json", { mcpServers: { alpha: alpha.entry } });
  return { home, alpha, hub: await home.serve(), above: join(home.path, "above") };
}

test("a revoked token is refused after a folder above the home was replaced", UNIX_ONLY, async (t) => {
  const { home, hub, above } = await servingInSubfolder(t);
  const client = await hub.client({ name: "bob" });
  assert.equal(await client.text("alpha__echo", { text: "before" }), "before");

  replaceByCopy(above);
  await home.ok("token", "revoke", "bob");
  // The hub refuses the request, unless it has quit already.
  await assert.rejects(
    client.text("alpha__echo", { text: "after" }),
    /folder has gone|ECONNREFUSED|ECONNRESET|hang up/,
  );
  assert.equal((await hub.program.finished()).status, 1);
});

test("a linked client's call does not pass the rules of a home that has been replaced", UNIX_ONLY, async (t) => {
  const { home, hub, alpha, above } = await servingInSubfolder(t);
  const client = await home.connect();
  await client.text("alpha__echo");

  replaceByCopy(above);
  await home.ok("disable", "alpha");
  // The old hub drops the request, or a new hub refuses it.
  await assert.rejects(client.text("alpha__echo"), /Patchbay quit during|Unknown tool|disabled|switched off/);
  assert.equal((await hub.program.finished()).status, 1);
  assert.equal(alpha.calls("echo").length, 1);
});

test("a change to clients.json through a hard link, which the hub's file watcher misses, holds for the next request", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  const token = await hub.token("bob");
  const otherName = join(home.folder("elsewhere"), "clients.json");
  linkSync(join(home.state, "clients.json"), otherName);
  await hub.client({ token });

  writeFileSync(otherName, JSON.stringify({ version: 1, clients: {} }));
  assert.equal((await hub.http("POST", "/mcp", { token, body: {} })).status, 401);
});
