// Finding clients, importing their servers, and linking them.

import assert from "node:assert/strict";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { filesContaining } from "../rig/files.mjs";
import { scratchHome } from "../rig/index.mjs";
import { entriesIn, KEY, launch, threeClients } from "./desk.mjs";

const savedNames = (home) => Object.keys(JSON.parse(home.saved).mcpServers);

test("`clients` finds each client, and lists a server only once if several clients have it", async (t) => {
  const home = scratchHome(t);
  threeClients(home);
  home.write(".kiro/settings/mcp.json", '{"mcpServ');
  const { clients, servers } = await home.json("clients");
  assert.deepEqual(
    clients.map(({ client, own, problem }) => [client, own, problem?.code]),
    [
      ["claude-desktop", ["alpha", "beta"], undefined],
      ["cursor", ["first"], undefined],
      ["codex", ["gamma"], undefined],
      ["kiro", [], "unreadable"],
    ],
  );
  assert.deepEqual(
    servers.map(({ name, clients }) => [name, clients]),
    [
      ["alpha", ["claude-desktop", "cursor"]],
      ["beta", ["claude-desktop"]],
      ["gamma", ["codex"]],
    ],
  );
  assert.ok(!JSON.stringify(servers).includes(KEY));
  assert.equal(existsSync(home.serversFile), false);
});

test("importing what was found changes no client, keeps different servers of one name apart, and adds nothing the second time", async (t) => {
  const home = scratchHome(t);
  const { texts, before } = threeClients(home);
  home.write(".kiro/settings/mcp.json", { mcpServers: { beta: { command: "node", args: ["./tools/beta.js"] } } });
  await home.ok("clients", "--import");
  assert.deepEqual(savedNames(home), ["alpha", "beta", "gamma", "beta-kiro"]);
  assert.equal(JSON.parse(home.saved).mcpServers["beta-kiro"].scope, "project");
  assert.deepEqual(texts(), before);

  const saved = home.saved;
  await home.ok("clients", "--import");
  assert.equal(home.saved, saved);
  for (const client of ["cursor", "kiro", "codex"]) await home.ok("link", client);
  assert.deepEqual(savedNames(home), ["alpha", "beta", "gamma", "beta-kiro"]);
});

test("an mcp-remote entry can be imported as a remote server, and later imports and links recognise it", async (t) => {
  const home = scratchHome(t);
  const url = "https://mcp.example.com/mcp";
  const file = home.write(".cursor/mcp.json", { mcpServers: { docs: { command: "npx", args: ["mcp-remote", url] } } });
  assert.match((await home.cli("import", file, "--dry-run")).stderr, /goes through mcp-remote.*--native/);
  await home.ok("import", file, "--native");
  assert.equal(JSON.parse(home.saved).mcpServers.docs.url, url);

  const saved = home.saved;
  await home.ok("import", file);
  assert.equal(home.saved, saved);
  await home.ok("link", "cursor");
  assert.deepEqual(savedNames(home), ["docs"]);
});

test("a linked client reaches its servers under their old names, and unlinking gives back every byte", async (t) => {
  const home = scratchHome(t);
  const { files, texts, before } = threeClients(home);
  const shown = await home.ok("link", "codex", "--dry-run");
  assert.match(shown, /^\+args = \["connect", "--client", "codex", "--server", "gamma"\]$/m);
  assert.ok(!shown.includes(KEY));
  assert.deepEqual([texts(), existsSync(home.serversFile)], [before, false]);

  for (const client of Object.keys(files)) await home.ok("link", client);
  assert.deepEqual(savedNames(home), ["alpha", "beta", "gamma"]);
  const first = await launch(home, entriesIn(texts().cursor).first);
  assert.equal(await first.text("echo", { text: "through" }), "through");
  assert.deepEqual((await home.json("clients")).servers, []);

  assert.deepEqual(filesContaining(home.state, KEY), [join(home.state, "secrets.json")]);
  assert.ok(!texts().codex.includes(KEY));

  for (const client of Object.keys(files)) await home.ok("unlink", client);
  assert.deepEqual(texts(), before);
});

test("a merged link gives the client the servers that it had, and no other", async (t) => {
  const home = scratchHome(t);
  const { texts, before } = threeClients(home);
  const hub = await home.serve({ other: home.scripted("other") });
  await home.ok("link", "claude-desktop", "--merged");
  const entries = entriesIn(texts()["claude-desktop"]);
  assert.deepEqual(Object.keys(entries), ["patchbay"]);
  const client = await launch(home, entries.patchbay);
  const servers = async () => (await client.call("patchbay_ping")).structuredContent.servers.map(({ name }) => name);
  assert.deepEqual(await servers(), ["alpha", "beta"]);

  await hub.api("share_server", { client: "claude-desktop", server: "other", shared: true });
  assert.deepEqual(await servers(), ["other", "alpha", "beta"]);
  await home.ok("unlink", "claude-desktop");
  assert.deepEqual(texts(), before);
});

test("linking a client never widens a profile that another client shares", async (t) => {
  const home = scratchHome(t);
  threeClients(home);
  home.save({ other: home.scripted("other") }, { profiles: { team: { servers: ["other"] } } });
  for (const client of ["cursor", "codex"]) await home.ok("profile", "assign", "team", client);
  assert.match((await home.cli("link", "cursor")).stderr, /new profile, `cursor`/);
  const { profiles } = await home.json("profile", "list");
  assert.deepEqual(
    profiles.map(({ name, servers, clients }) => [name, Object.keys(servers), clients]),
    [
      ["team", ["other"], ["codex"]],
      ["cursor", ["other", "first"], ["cursor"]],
    ],
  );
});

test("a file that has changed since its difference was shown is not written", async (t) => {
  const home = scratchHome(t);
  const { files, texts } = threeClients(home);
  const hub = await home.serve({});
  const request = { client: "cursor", change: { action: "link", merged: true } };
  const { basis } = await hub.api("change_link", { ...request, dry_run: true });
  appendFileSync(files.cursor, "// Later.\n");
  const edited = texts();
  const saved = home.saved;
  await assert.rejects(hub.api("change_link", { ...request, dry_run: false, basis }), { code: "changed_meanwhile" });
  assert.deepEqual([texts(), home.saved], [edited, saved]);
});

test("a YAML client gets lines to paste, and a file that is absent or cut short is refused", async (t) => {
  const home = scratchHome(t);
  const yaml = "extensions:\n  time:\n    type: stdio\n    cmd: uvx\n    args: [mcp-server-time]\n";
  const file = home.write("goose.yaml", yaml);
  assert.match(await home.ok("link", "goose", "--file", "goose.yaml"), /"--server","time"/);
  assert.equal(readFileSync(file, "utf8"), yaml);

  home.write("torn.json", '{"mcpServ');
  for (const name of ["absent.json", "torn.json"]) {
    const { status, stderr } = await home.cli("link", "cursor", "--file", name);
    assert.deepEqual([status, stderr.includes(name)], [2, true]);
  }
});

test("the tool list of a linked client is that of its entries, with what is withheld and why", async (t) => {
  const home = scratchHome(t);
  const alpha = { ...home.scripted("alpha", "--extra-tools=look-up").entry, disabledTools: ["crash"] };
  const file = home.write(".kiro/settings/mcp.json", { mcpServers: { alpha } });
  await home.serve({ other: home.scripted("other") });
  await home.ok("link", "kiro");
  const client = await launch(home, entriesIn(readFileSync(file, "utf8")).alpha);
  await client.untilListed("echo");

  const { tools, withheld } = await home.json("clients", "kiro");
  assert.deepEqual(
    tools.map(({ name }) => name),
    (await client.names()).filter((name) => name !== "crash"),
  );
  assert.match(tools.find(({ name }) => name === "look-up").warning, /only letters, digits/);
  assert.deepEqual(withheld, [
    { server: "alpha", tool: "crash", reason: "switched off in the client's file" },
    { server: "other", tool: null, reason: "not added to this client" },
  ]);
});

test("merging a linked client keeps off the tools that its own file switched off", async (t) => {
  const home = scratchHome(t);
  home.write(".gemini/settings.json", {
    mcpServers: { alpha: { ...home.scripted("alpha").entry, excludeTools: ["echo"] } },
  });
  await home.ok("link", "gemini");
  await home.ok("link", "gemini", "--merged");
  const names = (await home.json("clients", "gemini")).tools.map(({ name }) => name);
  assert.deepEqual([names.includes("alpha__reflect"), names.includes("alpha__echo")], [true, false]);
});

test("a file that was linked with --file is among the client's files from then on", async (t) => {
  const home = scratchHome(t);
  const file = home.write("project/servers.json", { servers: { alpha: home.scripted("alpha").entry } });
  await home.ok("link", "vscode", "--file", file);
  const { clients } = await home.json("clients");
  assert.deepEqual(
    clients.map((found) => [found.client, found.file, found.given]),
    [["vscode", file, ["alpha"]]],
  );
  assert.ok((await home.json("clients", "vscode")).tools.some(({ name }) => name === "echo"));
});
