// What can be done with a recorded call: replaying it, copying it as a command, and saving it as a test.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { PATCHBAY, real, scratchHome, serving } from "../rig/index.mjs";
import { recorded } from "./recorded.mjs";

const SECRET = "sk-marker-0123456789abcdefghij";

test("a read-only tool is replayed at once, and `--diff` shows the line that changed", async (t) => {
  const home = scratchHome(t);
  const path = home.write("files/notes.txt", "one\ntwo\nthree");
  const hub = await home.serve({ files: real.filesystem(dirname(path)) });
  await hub.call("files", "read_text_file", { path });

  const same = await home.cli("replay", "1");
  assert.deepEqual([same.status, same.stdout], [0, "one\ntwo\nthree\n"]);
  assert.match(same.stderr, /same as the recorded one/);
  home.write("files/notes.txt", "one\n2\nthree");
  assert.match(await home.ok("replay", "1", "--diff"), /^- +"two",\n\+ +"2",$/m);
});

test("any other tool is replayed only with a yes, byte for byte or with changes", async (t) => {
  const { home, alpha } = await serving(t, { alpha: [] });
  const given = '{"text":"a","count":123456789012345678901234567890}';
  await home.ok("call", "alpha", "reflect", "--args", given);

  const refused = await home.cli("replay", "1");
  assert.equal(refused.status, 2);
  assert.match(refused.stderr, /not marked read-only[^]*--yes/);
  assert.equal(alpha.calls("reflect").length, 1);

  await home.ok("replay", "1", "--yes");
  assert.ok((await home.ok("activity", "--json", "--limit", "1")).includes(`"id":2,`));
  assert.ok((await home.ok("activity", "--json", "--limit", "1")).includes(`"arguments":${given}`));
  assert.deepEqual(JSON.parse(await home.ok("replay", "1", "--yes", "count=2")), { text: "a", count: 2 });
  assert.match((await home.cli("replay", "99")).stderr, /no recorded call 99/);
});

test("`replay --diff` rounds no number, and ignores the order of keys", async (t) => {
  const { home } = await serving(t, { alpha: [] });
  const result = (members) => `result={"content":[],"structuredContent":{${members}}}`;
  await home.ok("call", "alpha", "verbatim", result('"a":"é","n":100000000000000000000000000001'));
  const difference = (members) => home.ok("replay", "1", "--yes", "--diff", result(members));

  assert.equal(await difference('"n": 100000000000000000000000000001, "a": "\\u00e9"'), "");
  assert.match(await difference('"a":"é","n":100000000000000000000000000002'), /^- .*0001\n\+ .*0002$/m);
});

test("a call whose arguments were masked, cut or not recorded is not replayed until they are given anew", async (t) => {
  const { home, hub, alpha } = await serving(t, {
    alpha: [{ env: { API_TOKEN: SECRET } }],
    quiet: [{ record: "metadata" }],
  });
  await hub.text("alpha", "echo", { text: SECRET });
  await hub.text("alpha", "echo", { text: "x".repeat(70_000) });
  await hub.text("quiet", "echo", { text: "unseen" });

  const masked = await home.cli("replay", "1", "--yes");
  assert.equal(masked.status, 2);
  assert.match(masked.stderr, /secret in its arguments was masked/);
  assert.equal((await hub.api("get_call", { id: 1 })).command, null);
  for (const [id, why] of [
    ["2", /cut at 64 kB/],
    ["3", /only its metadata/],
  ]) {
    for (const command of [
      ["replay", id, "--yes"],
      ["test", "--save", id],
    ]) {
      const { status, stderr } = await home.cli(...command);
      assert.equal(status, 2);
      assert.match(stderr, why);
    }
  }
  assert.equal(alpha.received("tools/call").length, 2);
  assert.equal(await home.ok("replay", "2", "--yes", "--args", '{"text":"short"}'), "short\n");
  assert.equal(await home.ok("replay", "1", "--yes", "text=given anew"), "given anew\n");

  const { path, warning } = await home.json("test", "--save", "1");
  assert.match(warning, /skipped/);
  assert.doesNotMatch(readFileSync(path, "utf8"), /sk-marker/);
});

test("the copied command line makes the same call in a shell", async (t) => {
  const { home, hub } = await serving(t, { alpha: ["--extra-tools=-odd $name"] });
  const text = `it's "$HOME" \`id\` \\ !\n\u009b é`;
  await hub.call("alpha", "reflect", { text });
  await hub.call("alpha", "-odd $name", { text });

  for (const id of [1, 2]) {
    const { command } = await hub.api("get_call", { id });
    const env = { PATH: `${dirname(PATCHBAY)}:${home.env.PATH}` };
    assert.equal((await home.run("sh", ["-c", command], { env }).finished()).status, 0, command);
  }
  const calls = (await recorded(home)).map((call) => [call.tool, call.arguments]);
  assert.deepEqual(calls.slice(2), calls.slice(0, 2));
});

test("a call that is saved as a test passes, and fails once the server answers otherwise", async (t) => {
  const home = scratchHome(t);
  const path = home.write("files/notes.txt", "the first draft");
  home.save({ files: real.filesystem(dirname(path)) });
  await home.ok("call", "files", "read_text_file", `path=${path}`);

  assert.match(await home.ok("test", "--save", "1"), /tool: read_text_file[^]*expect:.*the first draft/);
  await home.ok("test", "--server", "files", "--tools-test");
  home.write("files/notes.txt", "something else");
  const { status, stdout } = await home.cli("test", "--server", "files", "--tools-test");
  assert.equal(status, 1);
  assert.match(stdout, /something else/);
});

test("escape sequences in a call reach no terminal", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  await assert.rejects(hub.call("alpha", "\x1b]0;title\x07\x1b[2J", { text: "\x1b[2J\u009b2J" }), /Unknown tool/);
  for (const args of [["activity"], ["activity", "--json"], ["replay", "1"], ["test", "--save", "1"]]) {
    const { stdout, stderr } = await home.cli(...args);
    assert.match(stdout + stderr, /title/);
    for (const control of "\x1b\x07\u009b") assert.equal((stdout + stderr).includes(control), false, args.join(" "));
  }
  assert.equal((await hub.api("get_call", { id: 1 })).command, null);
});

test("`activity ID` shows one call's result, and the line that makes it again", async (t) => {
  const { home } = await serving(t, { alpha: [] });
  await home.ok("call", "alpha", "echo", "text=two words");
  const command = `patchbay call alpha echo --args '{"text":"two words"}'`;
  const shown = await home.ok("activity", "1");
  assert.match(shown, /^call +echo of alpha, by cli\noutcome +ok in /);
  assert.ok(shown.endsWith(`${command}\n\ntwo words\n`), shown);
  assert.equal((await home.json("activity", "1")).command, command);

  await home.ok("secret", "set", "key", { input: SECRET });
  await home.ok("call", "alpha", "echo", `text=${SECRET}`);
  assert.match((await home.cli("activity", "2")).stderr, /a secret in its arguments was masked/);
});

test("a replay of a removed server's call says that the server is gone, before it asks for a yes", async (t) => {
  const { home } = await serving(t, { alpha: [] });
  await home.ok("call", "alpha", "reflect");
  await home.ok("remove", "alpha");
  assert.match((await home.cli("replay", "1")).stderr, /^error: there is no server `alpha`/);
});

test("a call that failed is saved as a case that fails while the bug is there", async (t) => {
  const { home } = await serving(t, { alpha: [] });
  await home.cli("call", "alpha", "fail");
  const { path, warning } = await home.json("test", "--save", "1");
  assert.match(warning, /fails until it succeeds/);
  // The tool is not marked read-only, so its case is skipped until that line is removed.
  writeFileSync(path, readFileSync(path, "utf8").replace(/ *skip:.*\n/, ""));
  const { status, stdout } = await home.cli("test", "--server", "alpha", "--tools-test");
  assert.equal(status, 1);
  assert.match(stdout, /it answered with an error/);
});
