// A disk that is full, and a home that is read-only. The mounts are made in a namespace that ends with this file.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync, statfsSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { callNotes, NOTES_ENTRY, Registry } from "../packages/registry.mjs";
import { scratchHome, until } from "../rig/index.mjs";
import { FULL } from "./size.mjs";
import { draftsIn, stateFilesOf, populateHome, prepareWrite, recorded, runUndisturbed, WRITES } from "./writes.mjs";

const PAGE = 4096;
/** Only root may make a mount namespace without a user namespace around it. */
const UNSHARE_FLAGS = process.getuid?.() === 0 ? "-m" : "-rm";

if (process.env.PATCHBAY_SOAK_HAS_NAMESPACE) defineTests();
else runAgainInNamespace();

function runAgainInNamespace() {
  const probe = spawnSync("unshare", [UNSHARE_FLAGS, "mount", "-t", "tmpfs", "tmpfs", tmpdir()], { encoding: "utf8" });
  if (probe.status !== 0) {
    const reason = probe.error?.message ?? probe.stderr.trim();
    test("a full disk and a read-only home lose nothing", { skip: `no mount namespace is allowed here: ${reason}` });
    return;
  }
  const env = { ...process.env, PATCHBAY_SOAK_HAS_NAMESPACE: "1" };
  const thisCommand = [process.execPath, ...process.execArgv, process.argv[1]];
  const { status } = spawnSync("unshare", [UNSHARE_FLAGS, ...thisCommand], { env, stdio: "inherit" });
  process.exitCode = status ?? 1;
}

/** A home on a disk of its own. */
function smallHome(t) {
  const home = scratchHome();
  execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", home.path]);
  home.folder("state");
  t.after(() => {
    execFileSync("umount", ["--lazy", home.path]);
    return home.close();
  });
  return home;
}

/** Takes the whole disk but for `freePages`, and gives the function that frees it again. */
function fillDisk(home, freePages = 0) {
  const { bavail, bsize } = statfsSync(home.path);
  const filler = join(home.path, "filler");
  writeFileSync(filler, Buffer.alloc(bavail * bsize - freePages * PAGE));
  return () => rmSync(filler);
}

/** Mounts the home over itself, read-only, and gives the function that undoes that. */
function makeReadOnly(home) {
  execFileSync("mount", ["--bind", "-o", "ro", home.path, home.path]);
  return () => execFileSync("umount", ["--lazy", home.path]);
}

function leaveDiskAlone() {
  return () => {};
}

function defineTests() {
  test("an update that fills the disk at any step says so, and leaves the old install working", async (t) => {
    const home = smallHome(t);
    const registry = await Registry.start(home);
    home.save({ notes: NOTES_ENTRY });
    await home.ok("lock", "notes");
    await callNotes(home, "add", "note=mine");
    registry.notes("1.1.0");
    // npm's cache is filled first, so that it is the install that runs out of space.
    await home.ok("update", "notes", "--dry-run");
    home.env.npm_config_logs_max = "0";

    for (let freePages = 0; ; freePages += FULL ? 1 : 3) {
      const freeDisk = fillDisk(home, freePages);
      const { status, stderr } = await home.cli("update", "notes", "--yes");
      freeDisk();
      const { version, notes } = await callNotes(home);
      assert.deepEqual([version, notes], [status === 0 ? "1.1.0" : "1.0.0", ["mine"]]);
      if (status === 0) break;
      assert.match(stderr, /free some disk space/);
    }
  });

  for (const [name, write] of Object.entries(WRITES)) {
    test(`${name} on a full or read-only disk names the cause, loses nothing, and works later`, async (t) => {
      const home = smallHome(t);
      const { before, restoreHome, checkWhole, checkDone } = await runUndisturbed(home, scratchHome(t).path, write);

      /** Gives whether the write was reported as done. It may fail only if `cause` is given, and must then name that. */
      async function attempt(breakDisk, cause) {
        const writer = await prepareWrite(home, write);
        const repairDisk = breakDisk();
        const { status, stderr } = await writer.begin().outcome.finally(repairDisk);
        await writer.end();
        assert.deepEqual(draftsIn(home), []);
        if (write.isFinishedLater && cause?.test("No space left")) await home.ok("status");
        if (status === 0) return true;
        assert.ok(cause && !write.isCache && [1, 2].includes(status), `it ended with ${status}: ${stderr}`);
        assert.match(stderr, cause);
        assert.ok(stderr.includes(home.path), `no file is named: ${stderr}`);
        return false;
      }

      restoreHome();
      assert.equal(await attempt(() => makeReadOnly(home), /Read-only file system/), Boolean(write.isCache));
      assert.deepEqual(stateFilesOf(home), before);
      // With a little room, the disk fills up between two files or within one.
      for (const pages of FULL ? [0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16] : [2]) {
        restoreHome();
        const isDone = await attempt(() => fillDisk(home, pages), /No space left/);
        checkWhole();
        if (!isDone || write.isCache) await attempt(leaveDiskAlone);
        await checkDone();
      }
    });
  }

  test("a disk that fills up stops no call, and the record says what it missed", async (t) => {
    const home = smallHome(t);
    await populateHome(home);
    const hub = await home.serve();
    const call = async (number) =>
      assert.match(await hub.text("alpha", "t0", { call: number, bytes: 50_000 }), /^alpha/);
    const page = () => hub.api("list_activity", { filter: {}, limit: 100, oldest_first: false, bodies: false });
    await call(1);
    const before = await recorded(home, (entries) => entries.length === 1);

    const repairDisk = fillDisk(home);
    const problem = await until("the hub to say that it cannot record", async () => {
      await call(2);
      try {
        return (await page()).problem;
      } catch (error) {
        return error;
      }
    });
    assert.match(problem.message, /activity\.db.*(full|space)/);
    repairDisk();
    await call(3);
    const after = await recorded(home, (entries) => entries.at(-1).arguments?.call === 3);
    assert.deepEqual(after.slice(0, 1), before);
    const { entries } = await page();
    const hasGap = entries.some((entry) => entry.calls > 0);
    assert.ok(hasGap, "no gap is shown");
  });

  for (const hasHub of [false, true]) {
    test(`on a full disk the record can be read and cleared, ${hasHub ? "with" : "without"} a hub`, async (t) => {
      const home = smallHome(t);
      const hub = await home.serve({ alpha: home.scripted("alpha"), beta: home.scripted("beta") });
      for (const server of ["alpha", "beta"]) {
        for (let call = 0; call < 4; call++) await hub.call(server, "big", { mebibytes: 1 });
      }
      await hub.program.kill("SIGTERM");
      if (hasHub) await home.serve();
      const serversInRecord = async () => new Set((await home.ok("activity")).match(/alpha|beta/g));

      let repairDisk = fillDisk(home);
      assert.deepEqual(await serversInRecord(), new Set(["alpha", "beta"]));
      await home.ok("activity", "--clear", "--server", "alpha");
      assert.deepEqual(await serversInRecord(), new Set(["beta"]));
      assert.ok(statfsSync(home.path).bavail > 0);

      repairDisk();
      repairDisk = fillDisk(home);
      await home.ok("activity", "--clear");
      assert.deepEqual(await serversInRecord(), new Set());
      assert.ok(statfsSync(home.path).bavail > 0);

      repairDisk();
      await home.ok("call", "alpha", "echo", "text=again");
      const [{ id }] = await recorded(home, (entries) => entries.length === 1);
      assert.equal(id, 9);
    });
  }

  test("a record that has itself filled the disk can be cleared, and then goes on", async (t) => {
    const home = smallHome(t);
    const hub = await home.serve({ alpha: home.scripted("alpha") });
    await hub.call("alpha", "echo");
    // The server's journal needs room too, so it is linked to a place that takes anything.
    const journal = join(home.path, "scripted/alpha/journal");
    rmSync(journal);
    symlinkSync("/dev/null", journal);
    fillDisk(home, 100);
    const page = () => hub.api("list_activity", { filter: {}, limit: 1, oldest_first: false, bodies: false });
    await until("the record to fill the disk", async () => {
      await hub.call("alpha", "echo", { text: "x".repeat(20_000) });
      return (await page()).problem;
    });

    await home.ok("activity", "--clear");
    await hub.call("alpha", "echo", { text: "again" });
    assert.deepEqual(
      (await recorded(home)).map((entry) => entry.arguments),
      [{ text: "again" }],
    );
  });

  test("a record that cannot be opened on a read-only disk says why", async (t) => {
    const home = smallHome(t);
    await populateHome(home);
    await home.ok("call", "alpha", "t0", "--args", '{"call":1}');
    const repairDisk = makeReadOnly(home);
    const { stderr } = await home.cli("activity").finally(repairDisk);
    assert.match(stderr, /activity\.db.*Read-only file system/);
  });

  test("with a full or read-only disk a hub says why it cannot start, and a tool can still be called", async (t) => {
    const home = smallHome(t);
    await populateHome(home);
    for (const [breakDisk, cause] of [
      [makeReadOnly, /Read-only file system/],
      [fillDisk, /No space left/],
    ]) {
      const repairDisk = breakDisk(home);
      for (const command of ["serve", "connect"]) {
        const { status, stderr } = await home.cli(command);
        assert.ok([1, 2].includes(status), `${command} ended with ${status}: ${stderr}`);
        assert.match(stderr, cause);
      }
      assert.match(await home.ok("call", "alpha", "t0", "--args", '{"call":7}'), /alpha 7/);
      repairDisk();
    }
  });
}
