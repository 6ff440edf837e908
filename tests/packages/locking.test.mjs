// `patchbay lock` and `unlock`, with the real npm and a registry on loopback.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import {
  callNotes,
  clearNpmCache,
  homeWithLockedNotes,
  homeWithNotes,
  installNumbers,
  installsOf,
  NOTES_ENTRY,
} from "./registry.mjs";

async function packageOf(home, name = "notes") {
  return (await home.json("status")).servers.find((server) => server.name === name).package;
}

test("a locked server stays as it is, asks no registry, and keeps its entry and its lock through a rename", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  const saved = home.saved;
  assert.match((await home.cli("lock", "notes")).stderr, /`notes` is locked at notes-mcp 1\.0\.0\./);
  assert.equal(home.saved, saved);
  const lockFile = readFileSync(join(installsOf(home), "1/package-lock.json"), "utf8");
  assert.equal(lockFile.match(/"integrity"/g).length, 2);
  assert.doesNotMatch(lockFile, /127\.0\.0\.1/);

  registry.library("2.0.0");
  registry.notes("2.0.0");
  clearNpmCache(home);
  registry.requests = [];
  const { version, library, args } = await callNotes(home);
  assert.deepEqual([version, library, args], ["1.0.0", "1.0.0", ["--flag", "two words"]]);
  await home.ok("doctor", "notes");
  await home.ok("test", "--server", "notes");
  assert.match((await home.cli("lock", "notes")).stderr, /is locked already/);
  assert.deepEqual(registry.requests, []);

  await home.ok("rename", "notes", "diary");
  assert.equal((await packageOf(home, "diary")).locked, "1.0.0");
  await home.ok("remove", "diary");
  await home.ok("add", "notes", "--", NOTES_ENTRY.command, ...NOTES_ENTRY.args);
  assert.equal((await packageOf(home)).locked, null);
});

test("locking takes the dependencies that npx runs today, and not newer ones", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  await callNotes(home);
  assert.doesNotMatch(readFileSync(join(installsOf(home), "last-good.json"), "utf8"), /127\.0\.0\.1/);
  registry.library("2.0.0", { code: "throw new Error('broken')" });
  await home.ok("lock", "notes");
  assert.equal((await callNotes(home)).library, "1.0.0");
});

test("an edit of the arguments keeps the lock, and one of the package says that it has ended", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("2.0.0");
  home.save({ notes: { command: "npx", args: ["--yes", "notes-mcp", "--other"] } });
  const { version, args } = await callNotes(home);
  assert.deepEqual([version, args], ["1.0.0", ["--other"]]);

  home.save({ notes: { command: "npx", args: ["-y", "notes-mcp@2.0.0"] } });
  assert.equal((await callNotes(home)).version, "2.0.0");
  assert.match((await home.cli("status")).stderr, /was locked at 1\.0\.0, and is not now/);
  await callNotes(home, "add", "note=kept");
  await home.ok("unlock", "notes");
  assert.doesNotMatch((await home.cli("status")).stderr, /was locked/);
  assert.deepEqual((await callNotes(home)).notes, ["kept"]);
});

test("what cannot be locked says why, and `--all` locks the rest", async (t) => {
  const { home } = await homeWithNotes(t);
  home.save({
    notes: NOTES_ENTRY,
    git: { command: "npx", args: ["-y", "github:acme/notes"] },
    plain: home.scripted("plain"),
    off: { ...NOTES_ENTRY, disabled: true },
  });
  const all = await home.cli("lock", "--all", "--json");
  assert.equal(all.status, 0);
  assert.match(all.stderr, /`git` cannot be locked, because it runs a package from a folder, Git or an address/);
  assert.deepEqual(
    JSON.parse(all.stdout).servers.map(({ name, switched }) => [name, switched]),
    [["notes", true]],
  );

  const plain = await home.cli("lock", "plain");
  assert.equal(plain.status, 1);
  assert.match(plain.stderr, /not started by npx/);
  assert.equal((await home.cli("lock", "notes", "nots")).status, 2);
  assert.equal((await home.cli("lock")).status, 2);
  assert.equal((await home.cli("unlock", "plain")).status, 1);
});

test("a project's own copy of a package is never replaced by the registry's", async (t) => {
  const { home } = await homeWithLockedNotes(t);
  const project = home.folder("project");
  cpSync(join(installsOf(home), "1"), project, { recursive: true, verbatimSymlinks: true });
  home.save({ notes: { ...NOTES_ENTRY, cwd: project } });
  assert.equal((await callNotes(home)).folder, join(project, "node_modules/notes-mcp"));

  await home.ok("unlock", "notes");
  const { status, stderr } = await home.cli("lock", "notes");
  assert.equal(status, 1);
  assert.match(stderr, /it runs the package that is installed in .*project/);
});

test("the registry and the token of a workspace's repository are used, and the token is stored nowhere", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  registry.token = "made-up-registry-token";
  home.write(".npmrc", "registry=http://127.0.0.1:1/\npackage-lock=false\nfetch-retries=0");
  home.write("project/package.json", { workspaces: ["app"] });
  home.write("project/app/package.json", { name: "app" });
  registry.writeSettings("project/.npmrc", `${registry.url.slice("http:".length)}:_authToken=${registry.token}`);
  home.save({ notes: { ...NOTES_ENTRY, cwd: home.folder("project/app/deeper") } });
  await home.ok("lock", "notes");
  assert.equal((await callNotes(home)).version, "1.0.0");
  assert.equal((await home.run("grep", ["-r", registry.token, home.state]).finished()).status, 1);
});

test("an install script runs only once its package is allowed by name, and stays allowed", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  const marker = join(home.path, "script-ran");
  const scripts = { postinstall: `node -e "fs.appendFileSync(process.argv[1], 'x')" ${marker}` };
  registry.library("1.1.0", { scripts });
  assert.match((await home.cli("lock", "notes")).stderr, /script of notes-library was not run/);
  assert.match(
    (await home.cli("lock", "notes", "--allow-scripts", "notes-librar")).stderr,
    /no package `notes-librar`/,
  );
  assert.ok(!existsSync(marker));

  await home.ok("lock", "notes", "--allow-scripts", "notes-library");
  assert.equal(readFileSync(marker, "utf8"), "x");
  registry.notes("1.1.0");
  await home.ok("update", "notes", "--yes");
  assert.equal(readFileSync(marker, "utf8"), "xx");
  assert.equal((await callNotes(home)).version, "1.1.0");
});

test("a package that must be compiled is not locked without its script", async (t) => {
  const { home, registry } = await homeWithNotes(t);
  registry.library("1.1.0", { scripts: { install: "node -e 0" }, files: { "binding.gyp": "{}" } });
  const { status, stderr } = await home.cli("lock", "notes");
  assert.equal(status, 1);
  assert.match(stderr, /does not work without the install scripts.*\n.*notes-library\n.*--allow-scripts notes-library/);
  assert.deepEqual(installNumbers(home), []);
});

test("an install whose files are gone is made again from its lock, and a moved home still works", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.library("2.0.0");
  registry.stop();
  rmSync(join(installsOf(home), "1/node_modules"), { recursive: true });
  assert.equal((await callNotes(home)).library, "1.0.0");

  const moved = join(home.path, "moved home");
  renameSync(home.state, moved);
  home.env.PATCHBAY_HOME = moved;
  assert.ok((await callNotes(home)).folder.startsWith(moved));
});

test("an install that is deleted whole is made again by its version and date", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("2.0.0");
  registry.library("2.0.0", { daysAgo: 0 });
  rmSync(join(installsOf(home), "1"), { recursive: true });
  const { version, library } = await callNotes(home);
  assert.deepEqual([version, library], ["1.0.0", "1.0.0"]);
});

test("a damaged or newer lock is reported, and neither overwritten nor passed over", async (t) => {
  const { home } = await homeWithLockedNotes(t);
  const file = join(installsOf(home), "lock.json");
  for (const [text, cause] of [
    ['{"version": 2}', /a newer Patchbay wrote it/],
    ["{", /lock\.json is damaged/],
  ]) {
    writeFileSync(file, text);
    for (const command of [
      ["call", "notes", "about"],
      ["lock", "notes"],
      ["unlock", "notes"],
    ]) {
      const { status, stderr } = await home.cli(...command);
      assert.notEqual(status, 0);
      assert.match(stderr, cause);
    }
    assert.equal(readFileSync(file, "utf8"), text);
    assert.deepEqual(installNumbers(home), ["1"]);
  }
});

test("without npm or uv, the error says how to get it", async (t) => {
  const home = scratchHome(t);
  home.save({ node: NOTES_ENTRY, python: { command: "uvx", args: ["notes"] } });
  const env = {
    PATH: home.folder("empty"),
    SHELL: home.write("shell", '#!/bin/sh\nPATH=\nexec /bin/sh -c "$4$3"', { mode: 0o755 }),
  };
  const { status, stderr } = await home.cli("lock", "--all", { env });
  assert.equal(status, 1);
  assert.match(stderr, /install Node\.js from/);
  assert.match(stderr, /install uv: /);
});
