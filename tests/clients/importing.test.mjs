// What `import` says of entries that it cannot take as they are.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

const saved = (home) => JSON.parse(home.saved).mcpServers;

test("an entry that differs only in its settings is not passed off as unchanged", async (t) => {
  const home = scratchHome(t);
  home.save({ a: { command: "a", ask_tools: ["*"] } });
  const file = home.write("cline_mcp_settings.json", { mcpServers: { a: { command: "a", timeout: 40 } } });
  assert.match((await home.cli("import", file)).stderr, /keeps its own `call_timeout_s` unless/);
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
