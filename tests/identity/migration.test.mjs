// A home of the first release, in which all state went by name, opens whole.
//
// fixtures/home-v1 is a home as that release left it, with its record of calls as SQL. `notes` has an answer, a key, a
// suite and a call. `tasks` was renamed from `todo`, `resting` is stopped, and `api` was removed.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync, watch } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { recorded } from "../activity/recorded.mjs";
import { scratchHome, TESTS, until } from "../rig/index.mjs";

const LOAD_CALLS = `import sqlite3, sys
with sqlite3.connect(sys.argv[1] + "/activity.db") as record:
    record.executescript(open(sys.argv[1] + "/activity.sql").read())
    record.execute("UPDATE calls SET ts = ?", [sys.argv[2]])`;

const HOLD_LOCK = `import fcntl, signal, sys
lock = open(sys.argv[1] + "/hub.lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
open(sys.argv[1] + "/is-held", "w").close()
signal.pause()`;

async function oldHome(t) {
  const home = scratchHome(t);
  cpSync(join(TESTS, "identity/fixtures/home-v1"), home.state, { recursive: true });
  assert.equal((await home.run("python3", ["-c", LOAD_CALLS, home.state, Date.now()]).finished()).status, 0);
  rmSync(join(home.state, "activity.sql"));
  const servers = {};
  for (const name of ["notes", "todo", "api"]) {
    servers[name] = home.scripted(name);
    const { command, args } = servers[name].entry;
    home.write(`bin/${name}-mcp`, `#!/bin/sh\nexec '${[command, ...args].join("' '")}'\n`, { mode: 0o755 });
  }
  home.env.PATH = `${home.folder("bin")}:${home.env.PATH}`;
  return { home, ...servers };
}

async function checkWhole({ home, notes }) {
  const { servers } = await home.json("status");
  const facts = servers.map(({ name, state, tools }) => [name, state, tools > 0]);
  assert.deepEqual(facts, [
    ["notes", "idle", true],
    ["tasks", "idle", false],
    ["resting", "stopped", false],
  ]);
  const secrets = ["api/TOKEN", "ci/TOKEN", "notes/API_KEY", "notes/team", "todo/API_KEY"];
  assert.deepEqual((await home.json("secret", "list")).names, secrets);
  const calls = await recorded(home);
  assert.deepEqual([calls[0].server, calls[1].server], ["notes", "api"]);

  notes.behave("--reworded=echo");
  const { env } = JSON.parse(await home.ok("call", "notes", "whoami"));
  assert.deepEqual([env.TEAM, env.API_KEY], ["blue", "made-up-key-of-notes"]);
  assert.match(await home.ok("approve", "notes", "--dry-run"), /echo/);
  assert.equal(JSON.parse(await home.ok("call", "tasks", "whoami")).env.API_KEY, "made-up-key-of-todo");
  await home.ok("test", "--server", "notes", "--tools-test");
  assert.equal(notes.calls("echo").at(-1).params.arguments.text, "made-up-key-for-suites");

  // What the removed server has left is kept, but a new server with its name does not get it.
  assert.ok(existsSync(join(home.state, "suites/api/main.yaml")));
  await home.ok("add", "api", "-e", "TOKEN=<YOUR_TOKEN>", "--", "api-mcp");
  assert.match((await home.cli("call", "api", "whoami")).stderr, /needs a value for TOKEN/);
  assert.doesNotMatch(await home.ok("activity", "--server", "api"), /old/);
  assert.ok(!existsSync(join(home.state, "suites/api")));
  assert.match(readFileSync(join(home.state, "suites/api.set-aside/main.yaml"), "utf8"), /crash/);
}

test("every server keeps what it had, and what a removed one left is set aside", async (t) => {
  await checkWhole(await oldHome(t));
});

for (const changes of [1, 3, 6, 9, 12]) {
  test(`every server keeps what it had when the migration is killed at change ${changes} to the home's files`, async (t) => {
    const old = await oldHome(t);
    const program = old.home.spawn(["status"]);
    let seen = 0;
    function count(_kind, name) {
      if (/\.lock$|activity/.test(name)) return;
      seen++;
      if (seen === changes) program.child.kill("SIGKILL");
    }
    const watchers = ["", "catalogs", "suites"].map((folder) => watch(join(old.home.state, folder), count));
    await program.finished();
    watchers.forEach((watcher) => watcher.close());
    t.diagnostic(program.child.signalCode ? "it was killed" : "it had ended");
    await checkWhole(old);
  });
}

test("a home whose servers.json cannot be read is migrated once it can", async (t) => {
  const old = await oldHome(t);
  const whole = old.home.saved;
  old.home.write("state/servers.json", whole.slice(0, -3));
  assert.notEqual((await old.home.cli("status")).status, 0);
  old.home.write("state/servers.json", whole);
  await checkWhole(old);
});

test("nothing is migrated under a running hub of the first release, and all of it once that has quit", async (t) => {
  const old = await oldHome(t);
  const { home } = old;
  // A stand-in for that hub: it holds the lock, and greets as one that has clients and will not make way.
  const greeter = createServer((_, reply) => reply.end(JSON.stringify({ version: "0.1.0", leaving: false })));
  await once(greeter.listen(0, "127.0.0.1"), "listening");
  t.after(() => greeter.close());
  const holder = home.run("python3", ["-c", HOLD_LOCK, home.state]);
  await until("the lock", () => existsSync(join(home.state, "is-held")));
  home.write("state/port.json", { port: greeter.address().port, pid: holder.pid, api: 1, token: "made-up" });
  const savedBefore = home.saved;

  assert.match((await home.cli("rename", "notes", "diary")).stderr, /another release of Patchbay/);
  assert.equal(home.saved, savedBefore);
  assert.ok(!existsSync(join(home.state, "identities.json")));

  holder.child.kill();
  await holder.finished();
  await checkWhole(old);
});
