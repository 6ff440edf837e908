import assert from "node:assert/strict";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { bytesOnDisk } from "../activity/recorded.mjs";
import { scratchHome } from "../rig/index.mjs";

const env = { GITHUB_TOKEN: "inherited-value-3" };

test("secrets that no launch has used are masked in the record of a call to another server", async (t) => {
  const home = scratchHome(t);
  await home.ok("secret", "set", "K", { input: "stored-value-1" });
  const idle = { ...home.scripted("idle").entry, env: { NOTE: "${secret:K}", API_KEY: "literal-value-2" } };
  home.save({ idle, called: home.scripted("called") });
  await home.ok("call", "called", "echo", "text=stored-value-1 literal-value-2 inherited-value-3 plain", { env });
  const recorded = await home.ok("activity", "--json");
  assert.match(recorded, /•••• •••• •••• plain/);
  assert.doesNotMatch(recorded, /-value-/);
});

test("a test's report masks a key that the server inherited", async (t) => {
  const command = "sh -c 'echo bad $(printenv GITHUB_TOKEN) >&2; exit 1'";
  const { stdout } = await scratchHome(t).cli("test", "--stdio", "--command", command, { env });
  assert.match(stdout, /bad ••••/);
  assert.doesNotMatch(stdout, /-value-/);
});

test("a call's own secrets are relayed, but are in neither the record nor a saved test", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const given = { password: "horse-marker", page_token: "page-two", text: "horse-marker\nghp_marker0123456789abcdef" };
  assert.equal(await home.ok("call", "alpha", "echo", "--args", JSON.stringify(given)), `${given.text}\n`);
  const { path } = await home.json("test", "--save", "1");
  for (const kept of [bytesOnDisk(home).toString(), readFileSync(path, "utf8")]) {
    assert.ok(kept.includes("page-two"));
    assert.ok(!kept.includes("marker"));
  }
});

test("a stored secret is masked in a call that is refused before any server has started", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha", { ask_tools: ["echo"] }) });
  await home.ok("secret", "set", "K", { input: "stored-value-1" });
  await home.ok("tools", "alpha");
  const client = await (await home.serve()).client();
  await client.call("alpha__echo", { text: "stored-value-1" });
  const call = await home.json("activity", "1");
  assert.deepEqual([call.outcome, call.arguments], ["denied", { text: "••••" }]);
});

test("a secret that a running hub has just stored is masked before its server has started", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ alpha: home.scripted("alpha") });
  await hub.call("alpha", "echo");
  await home.ok("add", "idle", "-e", "API_KEY=stored-value-1", "--", "never-run");
  await hub.call("alpha", "echo", { text: "stored-value-1" });
  assert.deepEqual((await home.json("activity", "2")).arguments, { text: "••••" });
});

test("a report has no short password and no Basic header from a server's log", async (t) => {
  const home = scratchHome(t);
  const script = home.write("logs.sh", "echo 'to db://app:s3cr3t7@db with Basic bWU6a2V5MTIz' >&2");
  home.save({ alpha: { command: "sh", args: [script] } });
  await home.cli("doctor", "--report", "report.json");
  const report = readFileSync(join(home.path, "report.json"), "utf8");
  assert.match(report, /app:••••@db with Basic ••••/);
  assert.doesNotMatch(report, /s3cr3t7|bWU6/);
});

test("a URL's password is masked in the form in which it is sent", async (t) => {
  const home = scratchHome(t);
  const { url } = await home.scriptedRemote("remote", "http");
  home.save({ remote: { url: url.replace("//", "//bob:planted%40password@") } });
  await home.ok("call", "remote", "echo", `text=${Buffer.from("bob:planted@password").toString("base64")}`);
  assert.deepEqual((await home.json("activity", "1")).arguments, { text: "••••" });
});

test("a variable that is null in an entry is not inherited, also after an import", async (t) => {
  const home = scratchHome(t);
  await home.ok("import", home.config({ alpha: home.scripted("alpha", { env: { STAGE: null } }) }));
  const seen = JSON.parse(await home.ok("call", "alpha", "whoami", { env: { STAGE: "live", OTHER: "kept" } })).env;
  assert.deepEqual([seen.STAGE, seen.OTHER], [undefined, "kept"]);
});

test("a home that has lost its permissions is made private", { skip: process.platform === "win32" }, async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const paths = ["", "secrets.json", "activity.db"].map((name) => join(home.state, name));
  const write = async (text) => {
    await home.ok("secret", "set", "K", { input: text });
    await home.ok("call", "alpha", "echo");
  };
  await write("first");
  for (const path of paths) chmodSync(path, 0o755);
  await write("second");
  for (const path of paths) assert.equal(statSync(path).mode & 0o077, 0, path);
});
