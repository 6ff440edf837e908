// Tool changes: a tool that differs from what the user accepted is shown, and with `hold` is kept from clients.

import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { errorTextOf, scratchHome, serving, until } from "../rig/index.mjs";

const HOLD = { on_tool_change: "hold" };

/** Has Patchbay accept the tools of `alpha`, gives that server `laterFlags` for its next start, and starts a hub. */
async function servingAfterChange(t, keys, ...laterFlags) {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", keys);
  home.save({ alpha });
  await home.ok("tools", "alpha");
  alpha.behave(...laterFlags);
  return { home, alpha, hub: await home.serve() };
}

/** Each tool change of `alpha`, as `[tool, kind, held]`. */
async function changesOf(hub) {
  const changes = await hub.api("get_tool_changes", { name: "alpha" });
  return changes.map(({ tool, kind, held }) => [tool, kind, held]);
}

test("a change is shown as a difference, and by default withholds nothing", async (t) => {
  const { home, hub } = await servingAfterChange(t, {}, "--reworded=echo", "--extra-tools=fresh", "--without=crash");
  const client = await hub.client();
  assert.equal(await client.text("alpha__fresh"), "fresh");
  assert.deepEqual(await changesOf(hub), [
    ["crash", "removed", false],
    ["echo", "changed", false],
    ["fresh", "new", false],
  ]);
  assert.match(
    await home.ok("approve", "alpha", "--dry-run"),
    /echo has changed\n {2}\{\n- +"description": "Says `text` back\.",\n\+ .*keys/,
  );
  assert.equal((await hub.server("alpha")).changed_tools, 3);

  await home.ok("approve", "alpha");
  assert.deepEqual(await changesOf(hub), []);
  assert.equal((await hub.server("alpha")).changed_tools, 0);
});

test("a tool whose keys come in another order has not changed", async (t) => {
  const { hub } = await servingAfterChange(t, HOLD, "--reversed-keys");
  assert.equal(await (await hub.client()).text("alpha__echo", { text: "hi" }), "hi");
  assert.match((await hub.api("get_lists", { name: "alpha", start: false })).tools[0], /^\{"inputSchema"/);
  assert.deepEqual(await changesOf(hub), []);
});

test("`hold` withholds only the changed tool, also from the call that starts the server, until it is approved", async (t) => {
  const { home, hub, alpha } = await servingAfterChange(t, HOLD, "--reworded=echo", "--extra-tools=fresh");
  const client = await hub.client();
  assert.ok((await client.names()).includes("alpha__echo"), "the cached list still has it");
  assert.match(errorTextOf(await client.call("alpha__echo")), /held until it is approved[^]*patchbay approve alpha/);
  assert.match(errorTextOf(await client.call("alpha__fresh")), /held/);
  assert.deepEqual(alpha.received("tools/call"), []);
  assert.equal(await client.text("alpha__reflect"), "{}");
  const listed = async (from) => (await from.names()).filter((name) => /(echo|fresh|reflect)$/.test(name));
  assert.deepEqual(await listed(client), ["alpha__reflect"]);
  assert.deepEqual(await listed(await hub.client({ path: "/mcp/alpha" })), ["reflect"]);
  assert.equal(await hub.text("alpha", "echo", { text: "the user may try it" }), "the user may try it");

  client.allNotifications.length = 0;
  await home.ok("approve", "alpha", "echo");
  await client.hear("notifications/tools/list_changed");
  assert.equal(await client.text("alpha__echo", { text: "hi" }), "hi");

  await home.ok("quit");
  await hub.program.finished();
  const later = await home.serve();
  assert.deepEqual(await listed(await later.client()), ["alpha__echo", "alpha__reflect"]);
  assert.deepEqual(await changesOf(later), [["fresh", "new", true]]);
});

test("a changed tool stays held when its server is renamed", async (t) => {
  const { home, hub, alpha } = await servingAfterChange(t, HOLD, "--reworded=echo");
  const client = await hub.client();
  await home.ok("rename", "alpha", "beta");
  assert.match(errorTextOf(await client.call("beta__echo")), /held/);
  await hub.api("save_server", { name: "gamma", entry: JSON.stringify(alpha.entry), replacing: "beta" });
  assert.match(errorTextOf(await client.call("gamma__echo")), /held/);
  assert.equal(await client.text("gamma__reflect"), "{}");
});

test("a tool that a running server adds is held at once, and a change that is undone is forgotten", async (t) => {
  const { hub } = await serving(t, { alpha: [HOLD] });
  const client = await hub.client();
  await client.text("alpha__grow");
  assert.match(errorTextOf(await client.call("alpha__sprout")), /held/);
  await until("the change to show", async () => (await hub.server("alpha")).held_tools === 1);
  await hub.api("restart_server", { name: "alpha" });
  assert.deepEqual(await changesOf(hub), []);
});

test("an edit of the entry keeps what was accepted, and a stale approval accepts nothing", async (t) => {
  const { home, hub } = await servingAfterChange(t, HOLD);
  const upgrade = async (flag) => {
    await hub.api("change_server", { name: "alpha", set: { args: home.scripted("alpha", flag).entry.args } });
    await hub.api("restart_server", { name: "alpha" });
    return hub.api("get_tool_changes", { name: "alpha" });
  };
  const [shown] = await upgrade("--reworded=echo");
  await upgrade("--vendor-fields");
  await assert.rejects(hub.api("approve_tools", { name: "alpha", digests: [shown.digest] }), {
    code: "changed_meanwhile",
  });
  assert.equal((await home.cli("approve", "alpha", "no_such_tool")).status, 2);
});

test("accepted tools of version 1 are read, and a file of a later version accepts no tool and is left alone", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha", HOLD) });
  await home.ok("tools", "alpha");
  const folder = join(home.state, "accepted-tools");
  const file = join(folder, readdirSync(folder)[0]);
  const changed = async () => (await home.json("approve", "alpha", "--dry-run")).changes.map(({ tool }) => tool);

  copyFileSync(new URL("fixtures/accepted-tools-1.json", import.meta.url), file);
  assert.deepEqual(
    (await changed()).filter((tool) => ["echo", "fail"].includes(tool)),
    ["fail"],
  );

  writeFileSync(file, '{"version": 2}');
  assert.ok((await changed()).includes("echo"));
  assert.match((await home.cli("approve", "alpha")).stderr, /version 2/);
  assert.equal(readFileSync(file, "utf8"), '{"version": 2}');
});
