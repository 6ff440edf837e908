// Taking a server from a client, and what stays hidden or comes back afterwards.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { filesContaining } from "../rig/files.mjs";
import { scratchHome, until } from "../rig/index.mjs";
import { entriesIn, KEY } from "./desk.mjs";

const entriesOf = (file) => entriesIn(readFileSync(file, "utf8"));

test("a variable that was added to a linked server by hand comes back with it, also after a rename", async (t) => {
  const home = scratchHome(t);
  const file = home.write(".cursor/mcp.json", { mcpServers: { alpha: { command: "alpha" } } });
  const hub = await home.serve({});
  await home.ok("link", "cursor");
  const { alpha } = entriesOf(file);
  const edited = { ...alpha, env: { ...alpha.env, STAGE: "test", GITHUB_TOKEN: KEY } };
  home.write(".cursor/mcp.json", { mcpServers: { alpha: edited } });

  await home.ok("link", "cursor", "--remove", "alpha");
  assert.deepEqual(entriesOf(file), {});
  assert.ok(filesContaining(home.state, KEY).every((path) => path.endsWith("secrets.json")));
  await hub.api("rename_server", { from: "alpha", to: "omega" });
  await home.ok("link", "cursor", "--add", "omega");
  assert.deepEqual(entriesOf(file), { alpha: { ...edited, args: edited.args.with(-1, "omega") } });
  await home.ok("unlink", "cursor");
  assert.deepEqual(entriesOf(file), { alpha: { command: "alpha" } });
});

test("a link that was written by hand comes back under its name, with its approvals", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: { command: "alpha" } });
  const mine = { command: "patchbay", args: ["connect", "--server", "alpha"], autoApprove: ["echo"] };
  const file = home.write(".kiro/settings/mcp.json", { mcpServers: { mine } });
  await home.ok("link", "kiro", "--remove", "alpha");
  assert.deepEqual(entriesOf(file), {});
  await home.ok("link", "kiro", "--add", "alpha");
  assert.deepEqual(entriesOf(file), { mine });
});

test("a profile with `other_servers` gets a server that is added by hand, but not a hidden one that is renamed", async (t) => {
  const home = scratchHome(t);
  const hidden = home.scripted("hidden");
  const profiles = { most: { servers: {}, hidden_servers: { hidden: {} }, other_servers: true } };
  home.save({ hidden }, { profiles });
  const hub = await home.serve();
  const bot = await hub.client({ token: await hub.token("bot", { profile: "most" }) });
  const servers = async () => (await bot.call("patchbay_ping")).structuredContent.servers.map(({ name }) => name);

  home.save({ renamed: hidden }, { profiles });
  await until("the profile to follow", async () => {
    assert.deepEqual(await servers(), []);
    return JSON.parse(home.saved).profiles.most.hidden_servers.renamed;
  });
  home.save({ renamed: hidden, later: home.scripted("later") }, { profiles: JSON.parse(home.saved).profiles });
  await bot.untilListed("later__echo");
  assert.deepEqual(await servers(), ["later"]);
});

test("the tools that version 2 of links.json remembered come back with their server", async (t) => {
  const home = scratchHome(t);
  home.save({ a: { command: "a" } });
  await home.ok("profile", "create", "work");
  await home.ok("profile", "assign", "work", "codex");
  const fixture = new URL("../../crates/clients/tests/clients/fixtures/links-v2.json", import.meta.url);
  home.write("state/links.json", { ...JSON.parse(readFileSync(fixture, "utf8")), links: [] });

  await home.ok("profile", "add", "work", "a");
  assert.deepEqual(JSON.parse(home.saved).profiles.work, { servers: { a: { disabled_tools: ["push"] } } });
  assert.deepEqual(filesContaining(home.state, "withdrawn"), []);
});
