// Linked clients after the `patchbay` program has been moved or replaced.

import assert from "node:assert/strict";
import { appendFileSync, copyFileSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { PATCHBAY } from "../rig/programs.mjs";
import { entriesIn, launch, threeClients } from "./desk.mjs";

function install(home, folder) {
  const program = join(home.folder(folder), "patchbay");
  copyFileSync(PATCHBAY, program);
  return program;
}

async function run(home, program, ...args) {
  const { status, stderr } = await home.run(program, args).finished();
  assert.equal(status, 0, stderr);
}

/** Links three clients with a copy of the program in `folder`. */
async function linkFrom(t, folder) {
  const home = scratchHome(t);
  const clients = threeClients(home);
  const program = install(home, folder);
  for (const client of Object.keys(clients.files)) await run(home, program, "link", client);
  return { home, program, ...clients, cursorsEntry: () => entriesIn(clients.texts().cursor).first };
}

const echo = (client) => client.text("echo", { text: "hi" });

test("after a move of the app, its next start has every client follow, and `unlink` still restores each byte", async (t) => {
  const { home, program, texts, before, cursorsEntry } = await linkFrom(t, "Downloads/Patchbay");
  const linked = texts();
  renameSync(join(home.path, "Downloads/Patchbay"), join(home.path, "My Apps"));
  const moved = join(home.path, "My Apps/patchbay");

  await run(home, moved, "status");
  // In TOML, a key that is changed becomes the last of its table.
  const linesOf = (text) => text.split("\n").sort();
  for (const [client, text] of Object.entries(texts())) {
    assert.deepEqual(linesOf(text), linesOf(linked[client].replaceAll(program, moved)));
  }
  assert.equal(await echo(await launch(home, cursorsEntry())), "hi");
  await run(home, moved, "unlink", "--all");
  assert.deepEqual(texts(), before);
});

test("a second copy of the program takes no client from the first, nor an entry of another home", async (t) => {
  const { home, files, texts } = await linkFrom(t, "apps");
  const entries = entriesIn(texts()["claude-desktop"]);
  entries.beta = { ...entries.beta, command: "/gone/patchbay", env: { PATCHBAY_HOME: "/another/home" } };
  home.write(files["claude-desktop"].slice(home.path.length), { mcpServers: entries });
  const linked = texts();
  await home.ok("status");
  assert.deepEqual(texts(), linked);
});

test("a connected client goes on through an upgrade, with a hub of the new program", async (t) => {
  const { home, program, texts, cursorsEntry } = await linkFrom(t, "apps");
  const linked = texts();
  const client = await launch(home, cursorsEntry());
  assert.equal(await echo(client), "hi");
  const oldHub = await home.hub();

  renameSync(install(home, "new"), program);
  await run(home, program, "quit");
  assert.equal(await echo(client), "hi");
  assert.notEqual((await home.hub()).pid, oldHub.pid);
  assert.deepEqual(texts(), linked);
});

test("the copy that stands in for a program in a temporary folder is kept up to date, until one is installed", async (t) => {
  const { home, program, cursorsEntry } = await linkFrom(t, "AppTranslocation/1");
  const copy = join(home.state, "bin/patchbay");
  assert.equal(cursorsEntry().command, copy);
  rmSync(program);

  const newer = install(home, "AppTranslocation/2");
  appendFileSync(newer, "newer");
  await run(home, newer, "status");
  assert.ok(readFileSync(copy).equals(readFileSync(newer)));
  assert.equal(statSync(copy).mode, statSync(newer).mode);

  const installed = install(home, "Applications");
  await run(home, installed, "status");
  assert.equal(cursorsEntry().command, installed);
});
