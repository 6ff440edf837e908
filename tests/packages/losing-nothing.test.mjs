// A server's data inside its package, and installs that are cut short.

import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { callNotes, homeWithLockedNotes, homeWithNotes, installNumbers, installsOf } from "./registry.mjs";

function filesIn(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
}

test("new and changed files come along at lock, update, rollback and unlock", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  await callNotes(home, "add", "note=npx");
  await callNotes(home, "configure", "colour=red");
  assert.match((await home.cli("lock", "notes")).stderr, /came along: 2 files/);
  await callNotes(home, "add", "note=locked");
  registry.notes("1.1.0");
  await home.ok("update", "notes", "--yes");
  await callNotes(home, "add", "note=updated");

  const [{ data }] = (await home.json("rollback", "notes")).servers;
  assert.equal(readFileSync(join(data.set_aside_in, "notes-mcp/notes.txt"), "utf8"), "npx\nlocked\n");
  const { version, notes, settings } = await callNotes(home, "add", "note=back");
  assert.deepEqual([version, notes, settings], ["1.0.0", ["npx", "locked", "updated", "back"], { colour: "red" }]);

  assert.match((await home.cli("unlock", "notes")).stderr, /lost whenever that is fetched again.*installs/);
  // npx itself would lose the data by taking 1.1.0, so the old version is made the latest again.
  registry.tagAsLatest("notes-mcp", "1.0.0");
  const unlocked = await callNotes(home);
  assert.match(unlocked.folder, /_npx/);
  assert.deepEqual(unlocked.notes, notes);
});

test("old installs are cleared away, but not their data, and not when their server is removed", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  for (const version of ["1.1.0", "1.2.0", "1.3.0"]) {
    registry.notes(version);
    await home.ok("update", "notes", "--yes");
    await callNotes(home, "add", `note=${version}`);
  }
  const installs = installsOf(home);
  assert.deepEqual(installNumbers(home), ["2", "3", "4"]);
  assert.deepEqual(filesIn(join(installs, "2")).sort(), ["notes.txt", "was-used"]);

  await home.ok("remove", "notes");
  await home.serve();
  await until("the code to be cleared", () => !existsSync(join(installs, "4/files.json")));
  assert.equal(readFileSync(join(installs, "4/node_modules/notes-mcp/notes.txt"), "utf8"), "1.1.0\n1.2.0\n1.3.0\n");
  assert.ok(!existsSync(join(installs, "4/node_modules/notes-mcp/index.js")));
});

test("code is not taken for data, though it was edited or its time has changed", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  const modules = join(installsOf(home), "1/node_modules");
  utimesSync(join(modules, "notes-mcp/settings.json"), new Date(), new Date(Date.now() + 60_000));
  writeFileSync(join(modules, "notes-library/index.js"), "module.exports = 'edited by hand';");
  registry.notes("1.1.0");
  registry.library("1.1.0");
  const [{ data }] = (await home.json("update", "notes", "--yes")).servers;
  assert.equal(data.files, 0);
  assert.equal((await callNotes(home)).library, "1.1.0");
});

test("a kill, a cancel, a false download and a dead registry each leave the old install working", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  await callNotes(home, "add", "note=mine");
  const assertAsBefore = async () => {
    const { version, notes } = await callNotes(home);
    assert.deepEqual([version, notes], ["1.0.0", ["mine"]]);
  };
  registry.notes("1.1.0");

  for (const signal of ["SIGKILL", "SIGINT"]) {
    const stalled = new Promise((resolve) => (registry.onStalled = resolve));
    const updating = home.spawn(["update", "notes", "--yes"]);
    await stalled;
    assert.match((await home.cli("rollback", "notes")).stderr, /is being installed already/);
    await updating.kill(signal);
    await assertAsBefore();
  }
  assert.deepEqual(installNumbers(home), ["1"]);

  registry.onStalled = undefined;
  registry.tamperWith("notes-mcp", "1.1.0");
  assert.match((await home.cli("update", "notes", "--yes")).stderr, /does not match its hash/);
  registry.stop();
  const { status, stderr } = await home.cli("update", "notes", "--yes");
  assert.equal(status, 1);
  assert.match(stderr, /the registry does not answer/);
  assert.equal((await home.cli("outdated")).status, 1);
  await assertAsBefore();
});

test("a switch that cannot write leaves the server running as it was", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  const hub = await home.serve();
  await hub.call("notes", "add", { note: "mine" });
  registry.notes("1.1.0");
  const request = { allow_scripts: [], run_suites: false, allowed_calls: null, job_id: "job" };
  const { install } = await hub.api("try_install", { server: "notes", goal: { type: "update", to: null }, ...request });
  mkdirSync(join(installsOf(home), `${install}/node_modules/notes-mcp/notes.txt`));
  await assert.rejects(hub.api("take_install", { server: "notes", install, job_id: "job" }), { code: "io" });
  const { version, notes } = await hub.json("notes", "about");
  assert.deepEqual([version, notes], ["1.0.0", ["mine"]]);
  assert.deepEqual(installNumbers(home), ["1"]);
});

test("data from before an edit of the version comes along, or is set aside if there is newer data", async (t) => {
  const pinned = (version) => ({ command: "npx", args: ["-y", `notes-mcp@${version}`] });
  const { home, registry } = await homeWithLockedNotes(t, pinned("1.0.0"));
  await callNotes(home, "add", "note=old");
  registry.notes("1.1.0");
  registry.notes("1.2.0");
  home.save({ notes: pinned("1.1.0") });
  await home.ok("lock", "notes");
  assert.deepEqual((await callNotes(home)).notes, ["old"]);

  home.save({ notes: pinned("1.2.0") });
  await callNotes(home, "add", "note=new");
  const [{ data }] = (await home.json("lock", "notes")).servers;
  assert.deepEqual((await callNotes(home)).notes, ["new"]);
  assert.equal(readFileSync(join(data.set_aside_in, "notes-mcp/notes.txt"), "utf8"), "old\n");
});

test("a link comes along as a link, and a deleted file does not come back at unlock", async (t) => {
  const { home, registry } = await homeWithNotes(t, { command: "npx", args: ["-y", "notes-mcp@1.0.0"] });
  await callNotes(home, "add", "note=npx");
  await home.ok("lock", "notes");
  const notesIn = async () => join((await callNotes(home)).folder, "notes.txt");
  const elsewhere = home.write("elsewhere.txt", "");
  const file = await notesIn();
  rmSync(file);
  symlinkSync(elsewhere, file);
  registry.notes("1.1.0");
  await home.ok("update", "notes", "--yes");
  await callNotes(home, "add", "note=linked");
  assert.equal(readFileSync(elsewhere, "utf8"), "linked\n");

  rmSync(await notesIn());
  await home.ok("unlock", "notes");
  assert.deepEqual((await callNotes(home)).notes, []);
});

test("with no hub, a switch waits for the call of another command", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  const gate = join(home.path, "gate");
  const calling = callNotes(home, "add", "--args", JSON.stringify({ note: "slow", gate }));
  await until("the call to reach the server", () => existsSync(`${gate}.reached`));
  registry.notes("1.1.0");
  const updating = home.spawn(["update", "notes", "--yes"]);
  await updating.printed(/Switching/, "stderr");
  writeFileSync(gate, "");
  await calling;
  assert.equal((await updating.finished()).status, 0);
  const { version, notes } = await callNotes(home);
  assert.deepEqual([version, notes], ["1.1.0", ["slow"]]);
});

test("an interrupt while a switch waits for a call leaves the server as it was", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  const hub = await home.serve();
  const gate = join(home.path, "gate");
  const calling = hub.call("notes", "about", { gate });
  await until("the call to reach the server", () => existsSync(`${gate}.reached`));
  registry.notes("1.1.0");
  const updating = home.spawn(["update", "notes", "--yes"]);
  await hub.untilState("notes", "finishing_calls");
  await updating.kill("SIGINT");
  await until("the new install to be dropped", () => installNumbers(home).length === 1);
  writeFileSync(gate, "");
  await calling;
  assert.equal((await hub.json("notes", "about")).version, "1.0.0");
});

test("a locked server that is removed and added again finds its data, as it would have under npx", async (t) => {
  const { home } = await homeWithNotes(t);
  await callNotes(home, "add", "note=npx");
  await home.ok("lock", "notes");
  await callNotes(home, "add", "note=locked");
  assert.match((await home.cli("remove", "notes")).stderr, /stored among its own files stays in .*installs/);
  await home.ok("add", "notes", "--", "npx", "-y", "notes-mcp");
  assert.deepEqual((await callNotes(home)).notes, ["npx", "locked"]);
});
