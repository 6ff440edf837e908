// A stored value that is also ordinary text is masked where it stands as a secret, and nowhere else.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

/** Saves a server with `entry`, starts it, and gives the diagnosis of its failure. */
async function failureOf(hub, name, entry, values = {}) {
  await hub.api("save_server", { name, entry: JSON.stringify(entry), replacing: null });
  await hub.api("set_secrets", { values });
  await assert.rejects(hub.api("start_server", { name }), { code: /\w/ });
  const servers = await hub.api("list_servers", {});
  return servers.find((server) => server.name === name);
}

for (const word of ["postgres", "inventory"]) {
  test(`the password "${word}" does not hide the command ${word}-mcp or the server's name`, async (t) => {
    const hub = await scratchHome(t).serve({});
    const { target, problem } = await failureOf(hub, word, { command: `${word}-mcp`, env: { PGPASSWORD: word } });
    assert.equal(target, `${word}-mcp`);
    assert.equal(problem.message, `\`${word}\`: the command \`${word}-mcp\` was not found`);
  });
}

test("such a password is still masked where a server prints it as one", async (t) => {
  const hub = await scratchHome(t).serve({});
  const script =
    "console.error(['PGPASSWORD', '=', '?', ' ?://me', ':?@db'].join('').replaceAll('?', process.env.PGPASSWORD))";
  const entry = { command: process.execPath, args: ["-e", script], env: { PGPASSWORD: "postgres" } };
  const { problem } = await failureOf(hub, "db", entry);
  assert.match(problem.evidence.join("\n"), /PGPASSWORD=•••• postgres:\/\/me:••••@db/);
});

test("a folder that was entered as an answer is named in its error", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({});
  const folder = join(home.path, "documnets");
  const entry = { command: process.execPath, cwd: "${input:NOTES}" };
  const { problem } = await failureOf(hub, "notes", entry, { "notes/NOTES": folder });
  assert.equal(problem.message, `\`notes\`: there is no folder ${folder}`);
});

test("an answer that looks like a path stays masked if its name says that it is secret", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({});
  const entry = { command: process.execPath, cwd: "${input:PASSWORD}" };
  const { problem } = await failureOf(hub, "notes", entry, { "notes/PASSWORD": "/open.sesame" });
  assert.equal(problem.message, "`notes`: there is no folder ••••");
});

test("a path that was stored as a secret by hand stays masked", async (t) => {
  const hub = await scratchHome(t).serve({});
  const entry = { command: process.execPath, cwd: "${secret:notes/PLACE}" };
  const { problem } = await failureOf(hub, "notes", entry, { "notes/PLACE": "/open.sesame" });
  assert.equal(problem.message, "`notes`: there is no folder ••••");
});

test("a mistyped folder that took the place of a placeholder is shown in what the server says", async (t) => {
  const hub = await scratchHome(t).serve({});
  const script = "console.error('Cannot open ' + process.argv[1]); process.exit(1)";
  const entry = { command: process.execPath, args: ["-e", script, "<YOUR_FOLDER>"] };
  const { problem } = await failureOf(hub, "notes", entry, { "notes/YOUR_FOLDER": "/home/ada/documnets" });
  assert.match(problem.evidence.join("\n"), /Cannot open \/home\/ada\/documnets/);
});

test("a generated key stays masked though it is also a part of an argument", async (t) => {
  const hub = await scratchHome(t).serve({});
  const entry = { command: "no-such-program", args: ["hooks/xKfPqWmZrTb"], env: { API_KEY: "xKfPqWmZrTb" } };
  const { target } = await failureOf(hub, "hooks", entry);
  assert.equal(target, "no-such-program hooks/••••");
});
