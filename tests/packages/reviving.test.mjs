// Going back by date when a dependency has broken a server, and what the doctor offers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { callNotes, clearNpmCache, homeWithNotes } from "./registry.mjs";

const BREAKING = { code: "require('node:fs').goneFunction()" };

async function revivalsOf(home) {
  const { status, stdout } = await home.cli("doctor", "notes", "--json");
  assert.equal(status, 1);
  return JSON.parse(stdout).servers[0].revivals.map(({ type }) => type);
}

test("a server that worked comes back exactly as it was, though its dependency broke long ago", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  await callNotes(home);
  registry.library("2.0.0", { code: "process.exit(3)", daysAgo: 50 });
  registry.notes("1.1.0", { daysAgo: 40 });
  clearNpmCache(home);

  const { stderr } = await home.cli("call", "notes", "about");
  assert.match(stderr, /patchbay update notes.*\n.*--as-of last-good.*\n.*--as-of release.*\n.*old bugs/);
  assert.deepEqual(await revivalsOf(home), ["update", "last_good", "release"]);
  assert.equal((await home.cli("lock", "notes")).status, 1);

  assert.match((await home.cli("lock", "notes", "--as-of", "last-good")).stderr, /brings back old bugs/);
  const { version, library } = await callNotes(home);
  assert.deepEqual([version, library], ["1.0.0", "1.0.0"]);
});

test("a server that never worked is offered its release date only if its failure has the marks", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  registry.library("2.0.0", { code: "process.exit(3)" });
  assert.deepEqual(await revivalsOf(home), []);
  registry.library("3.0.0", BREAKING);
  clearNpmCache(home);
  assert.deepEqual(await revivalsOf(home), ["update", "release"]);
  assert.match((await home.cli("lock", "notes", "--as-of", "last-good")).stderr, /has not seen `notes` work/);

  await home.ok("lock", "notes", "--as-of", "release");
  assert.equal((await callNotes(home)).library, "1.0.0");
  assert.equal((await home.cli("update", "notes", "--yes")).status, 1);
  assert.equal((await callNotes(home)).library, "1.0.0");
});

test("an update revives a server that is not locked", async (t) => {
  const { home, registry } = await homeWithNotes(t, { command: "npx", args: ["-y", "notes-mcp@1.0.1"] });
  registry.notes("1.0.1", { crash: "x is not a function" });
  registry.notes("1.1.0");
  await home.ok("update", "notes", "--yes");
  assert.equal((await callNotes(home)).version, "1.1.0");
});

test("empty schemas count as broken, and do not replace what last worked", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  await callNotes(home);
  registry.library("2.0.0", { code: "module.exports = 'new schemas'" });
  clearNpmCache(home);
  assert.equal((await callNotes(home)).library, "new schemas");
  assert.deepEqual(await revivalsOf(home), ["update", "last_good", "release"]);
  await home.ok("lock", "notes", "--as-of", "last-good");
  await home.ok("doctor", "notes");
});

test("a date chooses the versions of that day, and one that cannot be honoured is refused", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  const daysAgo = (days) => new Date(Date.now() - days * 24 * 3600 * 1000).toISOString().slice(0, 10);
  registry.notes("1.1.0", { daysAgo: 60 });
  registry.library("2.0.0", { daysAgo: 50 });
  await home.ok("lock", "notes", "--as-of", daysAgo(60));
  const { version, library } = await callNotes(home);
  assert.deepEqual([version, library], ["1.1.0", "1.0.0"]);

  for (const [date, cause] of [
    ["yesterday", /is not a date/],
    ["2025-02-30", /is not a date/],
    ["2999-01-01", /in the future/],
    [daysAgo(500), /no such package or version/],
  ]) {
    assert.match((await home.cli("lock", "notes", "--as-of", date)).stderr, cause);
  }
  registry.hasDates = false;
  assert.match((await home.cli("lock", "notes", "--as-of", daysAgo(90))).stderr, /does not say when/);
  assert.equal((await callNotes(home)).version, "1.1.0");
});
