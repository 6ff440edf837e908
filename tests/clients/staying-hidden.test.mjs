// Edits that must not give a client a server which it did not have.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome, until } from "../rig/index.mjs";

const serversOf = async (client) => (await client.call("patchbay_ping")).structuredContent.servers.map((s) => s.name);

test("a hidden server that is renamed by hand in only another profile stays hidden", async (t) => {
  const home = scratchHome(t);
  const prod = home.scripted("prod");
  const most = { servers: {}, hidden_servers: { prod: {} }, other_servers: true };
  home.save({ prod }, { profiles: { most, work: { servers: ["prod"] } } });
  const hub = await home.serve();
  const bot = await hub.client({ token: await hub.token("bot", { profile: "most" }) });

  home.save({ live: prod }, { profiles: { most, work: { servers: ["live"] } } });
  await until("the profile to follow", () => JSON.parse(home.saved).profiles.most.hidden_servers.live);
  assert.deepEqual(await serversOf(bot), []);
});

test("a hidden server that is removed and put back stays hidden, also if it was the last hidden one", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ a: home.scripted("a"), b: home.scripted("b") });
  const bot = await hub.client({ token: await hub.token("bot") });
  for (const server of ["a", "b"]) await hub.api("share_server", { client: "bot", server, shared: false });

  const id = await hub.api("remove_server_with_undo", { name: "b" });
  await hub.api("share_server", { client: "bot", server: "a", shared: true });
  await hub.api("restore_server", { id });
  assert.deepEqual(await serversOf(bot), ["a"]);
});

test("a server with a mistake does not count as one that is added later", async (t) => {
  const home = scratchHome(t);
  home.save({ a: { command: "a" }, flawed: { scope: "galaxy" } }, { profiles: { work: { servers: ["a"] } } });
  const hub = await home.serve();
  await hub.api("tick_in_profile", { name: "work", server: null, on: true });
  assert.deepEqual(JSON.parse(home.saved).profiles.work.hidden_servers, { flawed: {} });
});

test("taking a server from a client that is refused does not let the client in", async (t) => {
  const home = scratchHome(t);
  home.save({ a: home.scripted("a"), b: home.scripted("b") }, { profiles: { work: { servers: ["a"] } } });
  const byHand = (server) => ({ command: "patchbay", args: ["connect", "--client", "cursor", "--server", server] });
  home.write(".cursor/mcp.json", { mcpServers: { a: byHand("a"), b: byHand("b") } });
  await home.serve();
  await home.ok("link", "cursor", "--remove", "a");
  await assert.rejects(home.connect({ args: ["--client", "cursor"] }), /offered no servers/);
});

test("a link that adds a server to the client's profile names that server", async (t) => {
  const home = scratchHome(t);
  home.save({ a: { command: "a" } }, { profiles: { safe: { servers: ["a"] } } });
  home.write(".cursor/mcp.json", { mcpServers: { b: { command: "b" } } });
  await home.ok("profile", "assign", "safe", "cursor");
  const { stdout, stderr } = await home.cli("link", "cursor", "--dry-run");
  assert.match(stdout + stderr, /profile `safe` no longer hides `b`/);
});

test("a server that is renamed and edited at once keeps its limits in profiles, and gets no key", async (t) => {
  const home = scratchHome(t);
  const { entry } = home.scripted("prod");
  const profiles = {
    hiding: { servers: {}, hidden_servers: { prod: {} }, other_servers: true },
    limiting: { servers: { prod: { disabled_tools: ["crash"] } }, other_servers: true },
  };
  home.save({ prod: { ...entry, env: { TEAM: "${input:team}", LEVEL: "1" } } }, { profiles });
  await home.ok("secret", "set", "prod/team", { input: "blue" });
  const hub = await home.serve();
  const hidden = await hub.client({ token: await hub.token("hidden", { profile: "hiding" }) });
  const limited = await hub.client({ token: await hub.token("limited", { profile: "limiting" }) });

  const other = { url: "http://127.0.0.1:1/mcp" };
  home.save({ live: { ...entry, env: { TEAM: "${input:team}", LEVEL: "2" } }, other }, { profiles });
  await until("the new name", () => hub.server("live"));
  assert.deepEqual(await serversOf(hidden), ["other"]);
  const inputs = await hub.api("list_inputs", { name: "live" });
  assert.deepEqual(
    inputs.map(({ name }) => name),
    ["team"],
  );

  await home.ok("secret", "set", "live/team", { input: "red" });
  for (const on of [false, true]) await hub.api("tick_in_profile", { name: "limiting", server: "live", on });
  await limited.untilListed("live__echo");
  assert.ok(!(await limited.names()).includes("live__crash"));

  await hub.api("tick_in_profile", { name: "hiding", server: null, on: false });
  assert.deepEqual(await serversOf(hidden), ["other"]);
  await home.ok("profile", "add", "hiding", "live");
  await hidden.untilListed("live__echo");
});

for (const flags of [[], ["--merged"]]) {
  test(`\`link ${[...flags, "--keep-hidden"].join(" ")}\` adds nothing to the client's profile`, async (t) => {
    const home = scratchHome(t);
    const servers = { a: { command: "a" }, b: { command: "b" } };
    home.save(servers, { profiles: { work: { servers: ["a"] } } });
    home.write(".cursor/mcp.json", { mcpServers: servers });
    await home.ok("profile", "assign", "work", "cursor");
    assert.match((await home.cli("link", "cursor", ...flags, "--dry-run")).stderr, /with `--keep-hidden`.* hiding `b`/);
    assert.match((await home.cli("link", "cursor", ...flags, "--keep-hidden")).stderr, /goes on hiding `b`[^]*Linked/);
    assert.deepEqual(JSON.parse(home.saved).profiles.work, { servers: ["a"] });
  });
}
