// Clients that the first release linked are migrated to what `link` writes today, by the first command that runs.
//
// fixtures/links-v1 is a home folder as that release left it. It had linked Codex and OpenCode entry by entry, and
// Claude Code and Gemini CLI with `--merged`. `@HOME@` and `@PATCHBAY@` stand for the paths that it had.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PATCHBAY, scratchHome, TESTS } from "../rig/index.mjs";

const FIXTURE = join(TESTS, "clients/fixtures/links-v1");
const FILES = readdirSync(FIXTURE, { recursive: true }).filter((name) => statSync(join(FIXTURE, name)).isFile());

function oldHome(t) {
  const home = scratchHome(t);
  for (const name of FILES) {
    const text = readFileSync(join(FIXTURE, name), "utf8");
    home.write(name, text.replaceAll("@HOME@", home.path).replaceAll("@PATCHBAY@", PATCHBAY), { mode: 0o600 });
  }
  const read = (name) => readFileSync(join(home.path, name), "utf8");
  const texts = () => Object.fromEntries(FILES.map((name) => [name, read(name)]));
  return { home, read, texts, saved: () => JSON.parse(home.saved) };
}

test("the first `connect` of this release already runs a server in its client's folder", async (t) => {
  const { home, saved } = oldHome(t);
  const { command, args } = home.scripted("notes").entry;
  const line = [command, ...args].map((word) => `'${word}'`).join(" ");
  home.write("bin/notes-mcp", `#!/bin/sh\nexec ${line}\n`, { mode: 0o755 });
  const env = { PATH: `${home.folder("bin")}:${home.env.PATH}`, STAGE: "staging" };
  const cwd = home.folder("project");
  const client = await home.connect({ args: ["--client", "codex", "--server", "notes"], cwd, env });
  const seen = JSON.parse(await client.text("whoami"));
  assert.deepEqual([seen.cwd, seen.env.STAGE], [cwd, "staging"]);
  assert.equal(saved().mcpServers.notes.scope, "project");
});

test("adopted servers and linked entries become what linking writes today", async (t) => {
  const { home, read, saved } = oldHome(t);
  await home.ok("status");
  const { mcpServers: servers, profiles } = saved();
  const context = (name) => [servers[name].scope, servers[name].environment];
  assert.deepEqual(context("notes"), ["project", "client"]);
  assert.deepEqual(context("docs"), [undefined, "client"]);
  assert.deepEqual(context("chosen"), ["session", "client"]);
  assert.deepEqual(context("added"), [undefined, undefined]);
  assert.equal(servers.search.call_timeout_s, 600);
  assert.equal(servers.slow.call_timeout_s, 900);
  assert.equal(servers.slow.env.KEY, `{file:${join(home.path, ".config/opencode/secrets/key")}}`);

  const codex = read(".codex/config.toml");
  assert.match(codex, /^env_vars = \["STAGE"\]$/m);
  assert.match(codex, /^env_vars = \["DOCS_TOKEN", "HTTPS_PROXY"/m);
  // Codex does not start with a helper beside a command, so that entry is its own again.
  assert.match(codex, /\[mcp_servers\.helped\]\nhttp_headers_helper = "headers.sh"\nurl = /);
  assert.doesNotMatch(codex, /"--server", "helped"/);

  const gemini = JSON.parse(read(".gemini/settings.json")).mcpServers;
  assert.equal(gemini.patchbay.env.SEARCH_KEY, "${SEARCH_KEY}");
  assert.deepEqual(Object.keys(gemini), ["patchbay", "parked"]);
  assert.deepEqual(profiles.gemini.servers, { search: {}, parked: { own_entry: true } });
  assert.deepEqual(profiles["claude-code"].servers, { files: {}, local: { own_entry: true } });
});

test("the migration runs once, so that a later edit stays, and the links can still be undone", async (t) => {
  const { home, read, texts, saved } = oldHome(t);
  await home.ok("status");
  const config = saved();
  delete config.mcpServers.notes.scope;
  home.write("state/servers.json", config);
  const migrated = texts();
  await home.ok("status");
  assert.deepEqual(texts(), migrated);

  await home.ok("unlink", "--all");
  for (const name of [
    ".codex/config.toml",
    ".gemini/settings.json",
    ".claude.json",
    ".config/opencode/opencode.json",
  ]) {
    assert.doesNotMatch(read(name), /connect/);
  }
  assert.match(read(".codex/config.toml"), /NOTES_TOKEN = "made-up-0123456789"/);
});

test("the migration has the same result after being cut short between any two of its writes", async (t) => {
  const { home, texts } = oldHome(t);
  const before = texts();
  await home.ok("status");
  const after = texts();
  const withoutLinksFile = (files) => ({ ...files, "state/links.json": undefined });
  const linksFile = JSON.parse(after["state/links.json"]);
  const halfway = JSON.stringify({
    ...linksFile,
    links: linksFile.links.map((link) => ({ ...link, migration: "servers_done" })),
  });
  const withServers = { ...before, "state/servers.json": after["state/servers.json"] };
  for (const files of [
    withServers,
    { ...withServers, "state/links.json": halfway },
    { ...after, "state/links.json": halfway },
  ]) {
    for (const [name, text] of Object.entries(files)) home.write(name, text);
    await home.ok("status");
    assert.deepEqual(withoutLinksFile(texts()), withoutLinksFile(after));
  }
});

test("a client's file that cannot be read holds up nothing else, and is migrated later", async (t) => {
  const { home, read, saved } = oldHome(t);
  const codex = read(".codex/config.toml");
  home.write(".codex/config.toml", "[mcp_ser");
  await home.ok("status");
  assert.equal(saved().mcpServers.notes.scope, "project");
  assert.match(read(".gemini/settings.json"), /SEARCH_KEY/);
  home.write(".codex/config.toml", codex);
  await home.ok("status");
  assert.match(read(".codex/config.toml"), /env_vars = \["STAGE"\]/);
});

test("a links.json of a later release is left alone, and so are the files that it names", async (t) => {
  const { home, read, texts } = oldHome(t);
  home.write("state/links.json", read("state/links.json").replace('"version": 1', '"version": 4'));
  const before = texts();
  await home.ok("status");
  assert.equal((await home.cli("unlink", "codex")).status, 2);
  assert.deepEqual(texts(), before);
});
