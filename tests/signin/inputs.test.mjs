import assert from "node:assert/strict";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { PATCHBAY, python, scratchHome, until } from "../rig/index.mjs";

const KEY = {
  name: "NOTES_KEY",
  description: "The key of your notes",
  link: "https://notes.invalid/keys",
  placeholder: "nk_…",
};
const envOf = async (hub, name) => JSON.parse(await hub.text(name, "whoami")).env;

/** Runs `patchbay` on a terminal of its own. All that it shows there is the program's stdout. */
function inTerminal(home, ...args) {
  const bridge = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
  const program = home.run(python("sdk1"), ["-c", bridge, PATCHBAY, ...args]);
  program.answer = async (prompt, text) => {
    await program.printed(prompt);
    program.child.stdin.write(`${text}\n`);
  };
  return program;
}

test("nothing launches until every input is given, and then it does by itself", async (t) => {
  const home = scratchHome(t);
  const notes = home.scripted("notes");
  const env = { REGION: "<YOUR_REGION>", TEAM: "${input:team}" };
  const hub = await home.serve({ notes: { ...notes.entry, env, input_vars: [KEY] } });
  await assert.rejects(hub.api("start_server", { name: "notes" }), { code: "needs_input" });
  await hub.untilState("notes", "needs_input");

  const inputs = await hub.api("list_inputs", { name: "notes" });
  assert.deepEqual(inputs.map(({ name }) => name).sort(), ["NOTES_KEY", "REGION", "team"]);
  const key = inputs.find(({ name }) => name === KEY.name);
  assert.deepEqual(key, { ...KEY, secret: "notes/NOTES_KEY", required: true, password: true });

  await home.ok("secret", "set", key.secret, { input: "nk_123456789\n" });
  await until("two to be left", async () => (await hub.api("list_inputs", { name: "notes" })).length === 2);
  assert.deepEqual(notes.starts, []);

  await hub.api("set_secrets", { values: { "notes/REGION": "north", "notes/team": "blue" } });
  await hub.untilState("notes", "running");
  const given = await envOf(hub, "notes");
  assert.deepEqual([given.NOTES_KEY, given.REGION, given.TEAM], ["nk_123456789", "north", "blue"]);
  assert.equal(notes.starts.length, 1);
});

test("a changed secret restarts the servers that use it, and no other", async (t) => {
  const home = scratchHome(t);
  await home.ok("secret", "set", "shared", { input: "first" });
  const user = home.scripted("user");
  const bystander = home.scripted("bystander");
  const hub = await home.serve({ user: { ...user.entry, env: { KEY: "${secret:shared}" } }, bystander });
  assert.equal((await envOf(hub, "user")).KEY, "first");
  await envOf(hub, "bystander");

  await home.ok("secret", "set", "shared", { input: "two\nlines\r\n" });
  await until("the new value", async () => (await envOf(hub, "user").catch(() => ({}))).KEY === "two\nlines");
  await home.ok("secret", "remove", "shared");
  await hub.untilState("user", "needs_input");
  assert.equal(bystander.starts.length, 1);
});

test("secrets are listed by name, from a file that only its owner can read", async (t) => {
  const home = scratchHome(t);
  await home.ok("secret", "set", "a/KEY", { input: "hidden-value" });
  const file = join(home.state, "secrets.json");
  assert.deepEqual(JSON.parse(await home.ok("secret", "list", "--json")), { store: "file", file, names: ["a/KEY"] });
  assert.equal(statSync(file).mode & 0o077, 0);
  assert.equal((await home.cli("secret", "set", "a/KEY", { input: "\n" })).status, 2);
  assert.match((await home.cli("secret", "remove", "b/KEY")).stderr, /no stored key `b\/KEY`/);
});

test("a terminal is asked for what is missing, once", async (t) => {
  const home = scratchHome(t);
  home.save({ notes: { ...home.scripted("notes").entry, input_vars: [KEY, { name: "REGION" }] } });
  const program = inTerminal(home, "call", "notes", "whoami");
  await program.answer(/The key of your notes[^]*https:\/\/notes\.invalid\/keys[^]*NOTES_KEY.*: $/, "nk_123456789");
  await program.answer(/REGION.*: $/, "north");
  const { status, stdout } = await program.finished();
  assert.equal(status, 0, stdout);
  assert.match(stdout, /"NOTES_KEY":"nk_123456789"/);
  assert.match(await home.ok("call", "notes", "whoami"), /"REGION":"north"/);
});

test("an answer for --config is used and not kept", async (t) => {
  const home = scratchHome(t);
  const config = home.config({ notes: { ...home.scripted("notes").entry, env: { REGION: "<YOUR_REGION>" } } });
  const program = inTerminal(home, "call", "notes", "whoami", "--config", config);
  await program.answer(/REGION.*: $/, "north");
  assert.match((await program.finished()).stdout, /"REGION":"north"/);
  assert.ok(!existsSync(join(home.state, "secrets.json")));
});

test("without a terminal nothing is asked, and the error says how to give the value", async (t) => {
  const home = scratchHome(t);
  home.save({ notes: { ...home.scripted("notes").entry, input_vars: [KEY] } });
  const { status, stderr } = await home.cli("tools", "notes", { input: "not an answer\n" });
  assert.equal(status, 1);
  assert.match(stderr, /patchbay secret set notes\/NOTES_KEY/);
});
