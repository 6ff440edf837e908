// A removal from the window can be undone for a minute, and the server is then as it was.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { login, oauthService } from "../signin/service.mjs";

const remove = (hub, name) => hub.api("remove_server_with_undo", { name });

/** A hub whose stopped server `db` has a comment, a key, a suite, lists and a place in two profiles. */
async function hubWithDb(t) {
  const home = scratchHome(t);
  const db = home.scripted("db", { env: { TOKEN: "<YOUR_TOKEN>" } });
  const mcpServers = { db: db.entry, last: { command: "last" } };
  const profiles = { all: { servers: ["db", "last"] }, some: { servers: { db: { disabled_tools: ["crash"] } } } };
  const hub = await home.serve({});
  const text = JSON.stringify({ mcpServers, profiles }, null, 2).replace('"command"', '// Mine.\n      "command"');
  home.write("state/servers.json", text);
  await home.ok("secret", "set", "db/TOKEN", { input: "made-up-key-0123456789" });
  await hub.api("start_server", { name: "db" });
  await hub.api("stop_server", { name: "db" });
  home.write("state/suites/db/main.yaml", "tools:\n  - tool: reflect\n");
  return { home, hub, db, profiles };
}

test("a server that is put back has its text, key, lists, stop and suites", async (t) => {
  const { home, hub } = await hubWithDb(t);
  const before = home.saved;
  const { tools } = await hub.server("db");
  const id = await remove(hub, "db");
  assert.doesNotMatch(home.saved, /"db"/);

  await hub.api("restore_server", { id });
  assert.equal(home.saved, before);
  const restored = await hub.server("db");
  assert.deepEqual([restored.state, restored.tools], ["stopped", tools]);
  assert.ok(existsSync(join(home.state, "suites/db/main.yaml")));
  await hub.api("start_server", { name: "db" });
  assert.equal((await hub.json("db", "whoami")).env.TOKEN, "made-up-key-0123456789");
  await assert.rejects(hub.api("restore_server", { id }), { code: "not_found" });
});

test("an edit that was made since the removal stays, and the profiles get the server back", async (t) => {
  const { home, hub, profiles } = await hubWithDb(t);
  const entry = await hub.api("get_entry", { name: "db" });
  const id = await remove(hub, "db");
  await home.ok("disable", "last");

  await hub.api("restore_server", { id });
  assert.equal(await hub.api("get_entry", { name: "db" }), entry);
  const saved = JSON.parse(home.saved.replace("// Mine.", ""));
  assert.equal(saved.mcpServers.last.disabled, true);
  assert.deepEqual(saved.profiles, { all: { servers: ["last", "db"] }, some: profiles.some });
});

test("a new server of that name gets nothing of the removed one, and is not replaced by it", async (t) => {
  const { hub, db } = await hubWithDb(t);
  const id = await remove(hub, "db");
  await hub.api("save_server", { name: "db", entry: JSON.stringify(db.entry), replacing: null });
  await assert.rejects(hub.api("start_server", { name: "db" }), { code: "needs_input" });
  await assert.rejects(hub.api("restore_server", { id }), { code: "name_taken" });
});

test("a sign-in outlasts a removal that is undone, and is revoked once that is too late", async (t) => {
  const home = scratchHome(t);
  const service = await oauthService(home, { revokes: true });
  const hub = await home.serve({ work: service });
  assert.equal((await login(home, "work")).status, 0);

  await hub.api("restore_server", { id: await remove(hub, "work") });
  assert.equal(await hub.text("work", "greet"), "hello");
  await remove(hub, "work");
  assert.deepEqual(service.revoked, []);
  await home.ok("quit");
  assert.notDeepEqual(service.revoked, []);
});
