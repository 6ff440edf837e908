// Importing entries that cannot be taken as they are: names that clash, and servers that their client restricts.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

const saved = (home) => JSON.parse(home.saved).mcpServers;

test("an entry that differs only in its settings is reported as different", async (t) => {
  const home = scratchHome(t);
  home.save({ a: { command: "a", ask_tools: ["*"] } });
  const file = home.write("cline_mcp_settings.json", { mcpServers: { a: { command: "a", timeout: 40 } } });
  assert.match((await home.cli("import", file)).stderr, /differs in the call timeout \(`call_timeout_s`\), and stays/);
  assert.match((await home.cli("import", file, "--replace", "b")).stderr, /no `b` in it/);
  await home.ok("import", file, "--replace", "a");
  assert.equal(saved(home).a.call_timeout_s, 40);
  assert.equal((await home.cli("import", file)).stderr, "");
});

test("of two servers with one name in a file, the second never replaces the first", async (t) => {
  const home = scratchHome(t);
  const projects = { "/p": { mcpServers: { a: { command: "second" } } } };
  const file = home.write(".claude.json", { mcpServers: { a: { command: "first" } }, projects });
  const { status, stderr } = await home.cli("import", file, "--replace", "a");
  assert.deepEqual([status, saved(home).a.command], [1, "first"]);
  assert.match(stderr, /has this name earlier/);
});

test("an imported ${workspaceFolder} is the client's folder, and never the user's whole home", async (t) => {
  const home = scratchHome(t);
  await home.ok("import", "-", { input: "claude mcp add files -- npx server-filesystem $(pwd)" });
  const args = ["server-filesystem", "${workspaceFolder}"];
  assert.deepEqual(saved(home).files, { command: "npx", args, scope: "project" });
});

/** Each test restricts `barred`, and leaves `free` alone. */
const TWO_SERVERS = { barred: { command: "barred" }, free: { command: "free" } };
const disabledIn = (home) => Object.keys(saved(home)).filter((name) => saved(home)[name].disabled);

/** Each has `[path, content]` of the file with the servers, any other files by path, and a word of the warning. */
const RESTRICTIONS = {
  "VS Code's sandbox": [
    [
      ".config/Code/User/mcp.json",
      { servers: { ...TWO_SERVERS, barred: { command: "barred", sandboxEnabled: true } } },
    ],
    {},
    "sandboxEnabled",
  ],
  "Gemini's allow-list": [
    [".gemini/settings.json", { mcpServers: TWO_SERVERS, mcp: { allowed: ["free"] } }],
    {},
    "mcp.allowed",
  ],
  "Gemini's exclusions": [
    [".gemini/settings.json", { mcpServers: TWO_SERVERS, mcp: { excluded: ["BARRED"] } }],
    {},
    "mcp.excluded",
  ],
  "Gemini's switches": [
    [".gemini/settings.json", { mcpServers: TWO_SERVERS }],
    { ".gemini/mcp-server-enablement.json": { barred: { enabled: false } } },
    "mcp-server-enablement.json",
  ],
  "Gemini's sandbox": [
    [
      ".gemini/settings.json",
      { mcpServers: { ...TWO_SERVERS, free: { url: "http://127.0.0.1:1" } }, tools: { sandbox: true } },
    ],
    {},
    "sandbox",
  ],
  "Claude Code's deny-list": [
    [".claude.json", { mcpServers: TWO_SERVERS }],
    { ".claude/settings.json": { deniedMcpServers: [{ serverName: "barred" }] } },
    "settings.json",
  ],
  "Claude Code's denial of all its tools": [
    [".claude.json", { mcpServers: TWO_SERVERS }],
    { ".claude/settings.json": { permissions: { deny: ["mcp__barred", "mcp__free__wipe"] } } },
    "settings.json",
  ],
  "Copilot's switches": [
    [".copilot/mcp-config.json", { mcpServers: TWO_SERVERS }],
    { ".copilot/config.json": { disabled_mcp_servers: ["barred"] } },
    "config.json",
  ],
};

for (const [title, [[path, config], others, cause]] of Object.entries(RESTRICTIONS)) {
  test(
    `a server under ${title} arrives disabled, with the reason`,
    { skip: process.platform !== "linux" },
    async (t) => {
      const sources = ["file", "found"];
      // Pasted text can show a restriction only if that is in the same file.
      if (Object.keys(others).length === 0) sources.push("paste");
      for (const source of sources) {
        const home = scratchHome(t);
        const file = home.write(path, config);
        for (const [other, content] of Object.entries(others)) home.write(other, content);
        const args = { file: ["import", file], found: ["clients", "--import"], paste: ["import", "-"] }[source];
        const { stderr } = await home.cli(...args, { input: source === "paste" ? JSON.stringify(config) : undefined });
        assert.deepEqual(disabledIn(home), ["barred"], source);
        assert.match(stderr, new RegExp(`barred.*${cause}.*imported disabled`), source);
      }
    },
  );
}

test("a server arrives disabled when settings that may bar it cannot be read", async (t) => {
  const home = scratchHome(t);
  const file = home.write(".claude.json", { mcpServers: TWO_SERVERS });
  home.write(".claude/settings.json", '{"deniedMcpServers": [');
  assert.match((await home.cli("import", file)).stderr, /settings\.json cannot be read/);
  assert.deepEqual(disabledIn(home), ["barred", "free"]);
});

test("a project in a hidden folder has its own restrictions", async (t) => {
  const home = scratchHome(t);
  const file = home.write(".dotfiles/.mcp.json", { mcpServers: TWO_SERVERS });
  home.write(".claude.json", { projects: { [home.folder(".dotfiles")]: { disabledMcpjsonServers: ["barred"] } } });
  await home.ok("import", file);
  assert.deepEqual(disabledIn(home), ["barred"]);
});

test("a server that the user has turned down in a project's `.mcp.json` arrives disabled", async (t) => {
  const home = scratchHome(t);
  const file = home.write("project/.mcp.json", { mcpServers: TWO_SERVERS });
  home.write(".claude.json", { projects: { [home.folder("project")]: { disabledMcpjsonServers: ["barred"] } } });
  await home.ok("import", file);
  assert.deepEqual(disabledIn(home), ["barred"]);
});

test("a rule outside any entry lets no server run, whether its file is servers.json or is imported", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  home.save({ alpha }, { disabled_tools: ["echo"] });
  const { status, stderr } = await home.cli("call", "alpha", "echo");
  assert.equal(status, 1, stderr);
  assert.match(stderr, /`disabled_tools` stands at the top of the file/);
  home.write(".cursor/mcp.json", { mcpServers: TWO_SERVERS });
  await assert.rejects(home.ok("link", "cursor"), /stands at the top of the file/);

  const other = scratchHome(t);
  await other.ok("import", home.serversFile);
  assert.deepEqual(disabledIn(other), ["alpha"]);
});

test("imported profiles neither replace a saved profile nor give access to a saved server of the same name", async (t) => {
  const home = scratchHome(t);
  const mine = { servers: { clash: { disabled_tools: ["wipe"] } } };
  home.save({ clash: { command: "mine" } }, { profiles: { taken: mine } });
  const work = { servers: { a: { enabled_tools: ["read"] }, clash: {} } };
  const file = home.write("other/servers.json", {
    mcpServers: { a: { command: "a" }, clash: { command: "theirs" } },
    profiles: { work, taken: { servers: ["a", "clash"] }, broken: { server: [] } },
  });
  const before = home.saved;
  assert.match((await home.cli("import", file, "--dry-run")).stderr, /`work` is imported too/);
  assert.equal(home.saved, before);

  const { stderr } = await home.cli("import", file);
  assert.deepEqual(JSON.parse(home.saved).profiles, { taken: mine, work: { servers: { a: work.servers.a } } });
  assert.match(stderr, /`work` is imported too, but no client has it/);
  assert.match(stderr, /`work` loses the servers that are not imported: `clash`/);
  assert.match(stderr, /`taken` is left out/);
  assert.match(stderr, /`broken` is left out/);
  assert.doesNotMatch((await home.cli("import", file)).stderr, /`work`/);
});
