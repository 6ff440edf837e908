// Files that other programs have open, or change.

import assert from "node:assert/strict";
import { closeSync, constants, openSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { IS_WINDOWS, scratchHome, serving, until } from "../rig/index.mjs";

const savedNames = (home) => Object.keys(JSON.parse(home.saved).mcpServers);
const drafts = (home) => readdirSync(home.state).filter((name) => name.endsWith(".draft"));

/** Runs `add` while `servers.json` is open for reading, until `add` has ended or is waiting. */
async function addWhileRead(home) {
  await home.ok("add", "first", "--", "node", "first.js");
  const reader = openSync(home.serversFile, "r");
  const adding = home.spawn(["add", "second", "--", "node", "second.js"]);
  // A write that is not held up has its draft for an instant only.
  let lastDraft;
  let sightings = 0;
  await until("`add` to end or to wait", () => {
    const [draft] = drafts(home);
    sightings = draft && draft === lastDraft ? sightings + 1 : 0;
    lastDraft = draft;
    return adding.hasExited || sightings === 10;
  });
  closeSync(reader);
  return adding.finished();
}

test("a file is replaced though another program was reading it", async (t) => {
  const home = scratchHome(t);
  const { status, stderr } = await addWhileRead(home);
  assert.equal(status, 0, stderr);
  assert.deepEqual(savedNames(home), ["first", "second"]);
  assert.deepEqual(drafts(home), []);
});

test("a running hub notices an edit of servers.json", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  writeFileSync(home.serversFile, JSON.stringify({ mcpServers: { beta: home.scripted("beta").entry } }));
  await until("the new server", () => hub.server("beta"));
});

test("a folder that is given as a file is called a folder", async (t) => {
  const home = scratchHome(t);
  assert.match((await home.cli("import", home.path)).stderr, /it is a folder, not a file/);
});

test("a server that is named as one of Windows' devices can have saved tests", async (t) => {
  const home = scratchHome(t);
  home.save({ aux: home.scripted("aux") });
  await home.ok("call", "aux", "echo", "text=hello");
  const { path } = await home.json("test", "--save", "1");
  assert.match(readFileSync(path, "utf8"), /hello/);
});

if (IS_WINDOWS) {
  /** libuv's `UV_FS_O_EXLOCK`, which shares the file with no other process. */
  const EXCLUSIVE = 0x1000_0000;

  test("a file that another program keeps to itself is left as it is, and the error says why", async (t) => {
    const home = scratchHome(t);
    await home.ok("add", "first", "--", "node", "first.js");
    const holder = openSync(home.serversFile, constants.O_RDONLY | EXCLUSIVE);
    const { status, stderr } = await home.cli("add", "second", "--", "node", "second.js");
    closeSync(holder);
    assert.notEqual(status, 0);
    assert.match(stderr, /servers\.json.*close any program that has the file open/s);
    assert.deepEqual(savedNames(home), ["first"]);
  });
}
