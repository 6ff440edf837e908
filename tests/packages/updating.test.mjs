// `patchbay outdated`, `update` and `rollback`, with the real npm and a registry on loopback.

import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { callNotes, clearNpmCache, homeWithLockedNotes, installNumbers, NOTES_ENTRY } from "./registry.mjs";

test("an update shows versions, tools and descriptions, and a rollback needs no registry", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.library("1.2.0");
  registry.notes("1.1.0", { extraTools: ["erase"], description: "Adds a note, and mails it." });
  const release = { name: "notes", package: "notes-mcp", locked: "1.0.0", latest: "1.1.0" };
  assert.deepEqual((await home.json("outdated")).servers, [release]);
  assert.equal((await home.cli("update", "notes")).status, 2);

  const shown = await home.ok("update", "notes", "--dry-run");
  assert.match(shown, /notes-mcp 1\.0\.0 → 1\.1\.0\n +notes-library +1\.0\.0 → 1\.2\.0/);
  assert.match(shown, /\+ +"description": "Adds a note, and mails it\."/);
  assert.match(shown, /erase is new/);
  assert.deepEqual(installNumbers(home), ["1"]);
  assert.equal((await callNotes(home)).version, "1.0.0");

  await home.ok("update", "--all", "--yes");
  assert.equal((await callNotes(home)).version, "1.1.0");
  assert.match((await home.cli("update", "notes", "--yes")).stderr, /is up to date/);
  registry.stop();
  clearNpmCache(home);
  await home.ok("rollback", "notes");
  const { version, library } = await callNotes(home);
  assert.deepEqual([version, library], ["1.0.0", "1.0.0"]);
});

test("a young release or dependency waits, unless it is asked for by its version", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t, { command: "npx", args: ["-y", "notes-mcp@1.0.0"] });
  registry.notes("1.1.0", { daysAgo: 4 });
  registry.notes("1.2.0", { daysAgo: 0 });
  registry.library("1.1.0", { daysAgo: 0 });
  const { servers, waiting } = await home.json("outdated");
  assert.deepEqual([servers[0].latest, waiting[0].latest], ["1.1.0", "1.2.0"]);

  const { stderr } = await home.cli("update", "notes", "--yes");
  assert.match(stderr, /1\.2\.0 is not known to be old enough/);
  assert.match(stderr, /Its settings still name 1\.0\.0/);
  const { version, library } = await callNotes(home);
  assert.deepEqual([version, library], ["1.1.0", "1.0.0"]);

  assert.equal((await home.cli("update", "notes", "--yes", "--to", "npm:other")).status, 2);
  assert.match((await home.cli("update", "notes", "--yes", "--to", "9.9.9")).stderr, /has no version `9\.9\.9`/);
  await home.ok("update", "notes", "--yes", "--to", "1.2.0");
  assert.match((await home.cli("update", "notes", "--yes")).stderr, /is up to date, at notes-mcp 1\.2\.0/);
});

test("an update stays within the entry's range, and within the user's own limit on age", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t, { command: "npx", args: ["-y", "notes-mcp@^1"] });
  registry.notes("1.1.0", { daysAgo: 40 });
  registry.notes("1.2.0", { daysAgo: 10 });
  registry.notes("2.0.0", { daysAgo: 40 });
  assert.equal((await home.json("outdated")).servers[0].latest, "1.2.0");
  registry.writeSettings(".npmrc", "min-release-age=30");
  assert.equal((await home.json("outdated")).servers[0].latest, "1.1.0");
});

test("an update that crashes, empties its schemas or fails a check that passed is not taken", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  for (const [version, behaviour, cause] of [
    ["2.0.0", { crash: "no such notebook" }, /no such notebook/],
    ["3.0.0", { emptySchemas: true }, /have lost their arguments/],
    ["4.0.0", { extraTools: ["bad name"] }, /fails tests that `notes` has to pass\n.*bad name/],
  ]) {
    registry.notes(version, behaviour);
    const { status, stderr } = await home.cli("update", "notes", "--yes");
    assert.equal(status, 1);
    assert.match(stderr, cause);
  }
  assert.equal((await callNotes(home)).version, "1.0.0");
  assert.deepEqual(installNumbers(home), ["1"]);
});

test("a check that failed before does not hold an update back", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("1.0.1", { extraTools: ["bad name"] });
  await home.ok("unlock", "notes");
  await home.ok("lock", "notes");
  registry.notes("1.1.0", { extraTools: ["bad name"] });
  assert.match(await home.ok("update", "notes", "--yes"), /These failures do not count/);
  assert.equal((await callNotes(home)).version, "1.1.0");
});

test("suites run only after a yes, on a copy of the data, and a failing one stops the update", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  await callNotes(home, "add", "note=mine");
  const suite = (text) => ({
    tools: [
      { tool: "add", arguments: { note: "from a test" }, expect: { contains: text } },
      { tool: "configure", arguments: { from: "a test" } },
    ],
  });
  home.write("state/suites/notes/main.json", suite('"version":"1.0.0"'));
  registry.notes("1.1.0");
  const dryRun = await home.cli("update", "notes", "--dry-run");
  assert.equal(dryRun.status, 0);
  assert.match(dryRun.stderr, /made only with `--yes`/);
  assert.equal((await home.cli("update", "notes", "--yes")).status, 1);

  home.write("state/suites/notes/main.json", suite("mine"));
  const { trial } = (await home.json("update", "notes", "--yes")).servers[0];
  assert.equal(trial.tests.case_totals.passed, 2);
  const { version, notes, settings } = await callNotes(home);
  assert.deepEqual([version, notes, settings], ["1.1.0", ["mine"], {}]);
});

test("a switch waits for a running call, holds no tool that was approved with it, and tells the client", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t, { ...NOTES_ENTRY, on_tool_change: "hold" });
  const hub = await home.serve();
  const client = await hub.client();
  const gate = join(home.path, "gate");
  const running = client.json("notes__add", { note: "slow", gate });
  await until("the call to reach the server", () => existsSync(`${gate}.reached`));

  registry.notes("1.1.0", { extraTools: ["erase"], description: "Adds a note, and mails it." });
  const updating = home.cli("update", "notes", "--yes");
  await hub.untilState("notes", "finishing_calls");
  const waiting = client.json("notes__add", { note: "waiting" });
  writeFileSync(gate, "");
  assert.equal((await running).version, "1.0.0");
  const { version, notes } = await waiting;
  assert.deepEqual([version, notes], ["1.1.0", ["slow", "waiting"]]);
  assert.equal((await updating).status, 0);
  await client.untilListed("notes__erase");

  await home.ok("rollback", "notes");
  assert.equal((await client.json("notes__add", { note: "back" })).version, "1.0.0");
  assert.equal((await hub.server("notes")).changed_tools, 0);
});

test("no registry is asked in the background until that is switched on", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("1.1.0");
  registry.requests = [];
  const hub = await home.serve();
  await hub.call("notes", "about");
  assert.deepEqual(registry.requests, []);
  await hub.api("change_setting", { key: "check_for_updates", value: true });
  await until("the update to show", async () => (await hub.server("notes")).package.latest === "1.1.0");
});

test("an update never goes back from what npx runs, and moves no dependency whose age is unknown", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.hasDates = false;
  registry.library("9.0.0", { daysAgo: 0 });
  assert.match((await home.cli("update", "notes", "--yes")).stderr, /is up to date/);

  registry.hasDates = true;
  registry.notes("2.0.0", { daysAgo: 1 });
  await home.ok("unlock", "notes");
  const { status, stderr } = await home.cli("update", "notes", "--yes");
  assert.equal(status, 1);
  assert.match(stderr, /already runs the newest release, 2\.0\.0/);
});

test("a trial that waits for a yes does not keep the registry from being asked", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("1.1.0");
  const hub = await home.serve();
  const request = { allow_scripts: [], run_suites: false, allowed_calls: null, job_id: "job" };
  await hub.api("try_install", { server: "notes", goal: { type: "update", to: null }, ...request });
  assert.equal((await home.json("outdated")).servers[0].latest, "1.1.0");
});
