// What follows a server that is renamed, and what is said of one that is removed.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { scratchHome, serving } from "../rig/index.mjs";
import { entriesIn, launch, threeClients } from "./desk.mjs";

test("linked clients follow a renamed server, and unlinking still gives back every byte", async (t) => {
  const home = scratchHome(t);
  const { files, texts, before } = threeClients(home);
  for (const client of Object.keys(files)) await home.ok("link", client);
  const linked = texts();

  const { stderr } = await home.cli("rename", "alpha", "omega");
  assert.match(stderr, /Claude Desktop still shows `omega` under[^]*Cursor still shows `omega` under/);
  assert.equal(texts().cursor, linked.cursor.replace(/("--server",\s*)"alpha"/, '$1"omega"'));
  const client = await launch(home, entriesIn(texts().cursor).first);
  assert.equal(await client.text("echo", { text: "hi" }), "hi");

  const hub = await home.hub();
  const entry = await hub.api("get_entry", { name: "gamma" });
  const notes = await hub.api("save_server", { name: "-g", entry, replacing: "gamma" });
  assert.deepEqual(notes, ["Codex CLI still shows `-g` under its old name, which goes on working"]);
  assert.match(texts().codex, /"--server=-g"/);

  for (const client of Object.keys(files)) await home.ok("unlink", client);
  assert.deepEqual(texts(), before);
});

test("a rename leaves hand-written and YAML entries alone, and says how to change them", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const connectEntry = (PATCHBAY_HOME) => ({
    command: "patchbay",
    args: ["connect", "--server", "alpha"],
    env: { PATCHBAY_HOME },
  });
  const files = [
    home.write(".cursor/mcp.json", { mcpServers: { mine: connectEntry(home.state) } }),
    home.write(
      ".continue/config.yaml",
      `mcpServers:\n  - ${JSON.stringify({ name: "mine", ...connectEntry(home.state) })}\n`,
    ),
    home.write(".kiro/settings/mcp.json", { mcpServers: { elsewhere: connectEntry("/another/home") } }),
  ];
  const texts = () => files.map((file) => readFileSync(file, "utf8"));
  const before = texts();

  const { stderr } = await home.cli("rename", "alpha", "omega");
  assert.match(stderr, /change `--server alpha` to `--server omega` in .*\.cursor/);
  assert.match(stderr, /config\.yaml still has `--server alpha`/);
  assert.doesNotMatch(stderr, /kiro/i);
  assert.deepEqual(texts(), before);
});

test("the answers to a server's inputs follow its rename", async (t) => {
  const home = scratchHome(t);
  const env = { TEAM: "${input:team}", KEY: "${secret:alpha/KEY}" };
  home.save({ alpha: { ...home.scripted("alpha").entry, env } });
  await home.ok("secret", "set", "alpha/team", { input: "blue" });
  await home.ok("secret", "set", "alpha/KEY", { input: "key" });
  await home.ok("rename", "alpha", "omega");

  const given = JSON.parse(await home.ok("call", "omega", "whoami")).env;
  assert.deepEqual([given.TEAM, given.KEY], ["blue", "key"]);
  assert.deepEqual((await home.json("secret", "list")).names, ["omega/KEY", "omega/team"]);
});

test("a renamed server gets its own answers, and not those left under its new name or in the environment", async (t) => {
  const home = scratchHome(t);
  const input_vars = [{ name: "REGION", type: "env", required: true }];
  home.save({ alpha: { ...home.scripted("alpha").entry, env: { TEAM: "${input:team}" }, input_vars } });
  for (const [name, input] of Object.entries({ "alpha/team": "blue", "alpha/REGION": "north", "omega/team": "red" })) {
    await home.ok("secret", "set", name, { input });
  }
  home.env.REGION = "south";
  await home.ok("rename", "alpha", "omega");

  const given = JSON.parse(await home.ok("call", "omega", "whoami")).env;
  assert.deepEqual([given.TEAM, given.REGION], ["blue", "north"]);
});

test("a stopped server stays stopped under its new name", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  await home.ok("stop", "alpha");
  await home.ok("rename", "alpha", "omega");
  assert.equal((await hub.server("omega")).state, "stopped");
});

test("removing a server names the clients that still ask for it", async (t) => {
  const home = scratchHome(t);
  threeClients(home);
  await home.ok("link", "cursor");
  assert.match((await home.cli("remove", "first")).stderr, /Cursor still lists it/);
});
