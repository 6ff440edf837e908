// A new server that takes a removed or renamed server's name gets none of that server's secrets, suites or calls.
// No imported entry gets another server's secret unless the user allows it.

import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { recorded } from "../activity/recorded.mjs";
import { scratchHome } from "../rig/index.mjs";

const KEY = "made-up-key-0123456789";
const NEEDS_TOKEN = { env: { TOKEN: "<YOUR_TOKEN>" } };

const paste = (home, servers, ...options) =>
  home.cli("import", "-", ...options, { input: JSON.stringify({ mcpServers: servers }) });
const tokenOf = async (home, name) => JSON.parse(await home.ok("call", name, "whoami")).env.TOKEN;

/** A home whose server `db` has a secret for its placeholder, a suite and a recorded call. */
async function homeWithDb(t) {
  const home = scratchHome(t);
  const db = home.scripted("db", NEEDS_TOKEN);
  home.save({ db });
  await home.ok("secret", "set", "db/TOKEN", { input: KEY });
  await home.ok("call", "db", "echo", "text=old");
  home.write("state/suites/db/main.yaml", "tools:\n  - tool: reflect\n");
  return { home, db };
}

test("a server that is removed and added again, even with the same entry, starts afresh", async (t) => {
  const { home, db } = await homeWithDb(t);
  await home.ok("remove", "db");
  assert.equal((await recorded(home))[0].server, "db");
  await paste(home, { db: db.entry });

  assert.equal((await home.json("status")).servers[0].tools, 0);
  assert.match((await home.cli("call", "db", "echo")).stderr, /needs a value for TOKEN/);
  await home.ok("secret", "set", "db/TOKEN", { input: "another-key" });
  assert.equal(await tokenOf(home, "db"), "another-key");
  assert.deepEqual((await home.json("secret", "list")).names, ["db (removed)/TOKEN", "db/TOKEN"]);

  const { stdout } = await home.cli("test", "--all", "--tools-test");
  assert.match(stdout, /suites of an earlier `db` are not run: they are in .*db\.set-aside/);
  assert.ok(existsSync(join(home.state, "suites/db.set-aside/main.yaml")));
  assert.doesNotMatch(await home.ok("activity", "--server", "db"), /old/);
  assert.match((await home.cli("replay", 1, "--yes")).stderr, /there is no server `db \(removed\)`/);
  await home.ok("secret", "remove", "db (removed)/TOKEN");
  assert.equal(await tokenOf(home, "db"), "another-key");
});

test("an entry that is deleted by hand and put back is the same server", async (t) => {
  const { home, db } = await homeWithDb(t);
  home.save({});
  await home.ok("status");
  home.save({ db });
  assert.equal(await tokenOf(home, "db"), KEY);
  assert.ok(existsSync(join(home.state, "suites/db/main.yaml")));
});

test("a key that is set between a removal and the next server of that name belongs to the new server", async (t) => {
  const { home, db } = await homeWithDb(t);
  await home.ok("secret", "set", "db/OTHER", { input: "stays-behind" });
  await home.ok("remove", "db");
  await home.ok("secret", "set", "db/TOKEN", { input: "set-in-advance" });
  home.save({ db: { ...db.entry, env: { ...NEEDS_TOKEN.env, OTHER: "${secret:db/OTHER:-none}" } } });
  const { env } = JSON.parse(await home.ok("call", "db", "whoami"));
  assert.deepEqual([env.TOKEN, env.OTHER], ["set-in-advance", "none"]);
});

test("a key that is set under a renamed server's old name leaves that server's answer alone", async (t) => {
  const { home } = await homeWithDb(t);
  await home.ok("rename", "db", "old");
  await home.ok("secret", "set", "db/TOKEN", { input: "set-in-advance" });
  await paste(home, { db: home.scripted("newer", NEEDS_TOKEN).entry });
  assert.deepEqual([await tokenOf(home, "old"), await tokenOf(home, "db")], [KEY, "set-in-advance"]);
});

test("a copy of an entry has the key of its original, even if another server has since taken the original's first name", async (t) => {
  const home = scratchHome(t);
  const withKey = (name) => home.scripted(name, { env: { TOKEN: `made-up-key-of-${name}` } }).entry;
  await paste(home, { api: withKey("first") });
  await home.ok("rename", "api", "old");
  await paste(home, { api: withKey("second") });
  const { old, api } = JSON.parse(home.saved).mcpServers;
  home.save({ old, api, "old-copy": { ...old, cwd: home.path }, "api-copy": { ...api, cwd: home.path } });
  assert.equal(await tokenOf(home, "old-copy"), "made-up-key-of-first");
  assert.equal(await tokenOf(home, "api-copy"), "made-up-key-of-second");

  // The entry of `old` says `api/TOKEN`, but to a command that means the key of today's `api`.
  await home.ok("secret", "remove", "old/TOKEN");
  assert.match((await home.cli("call", "old", "whoami")).stderr, /secret set old\/TOKEN/);
});

test("without identities.json, a server asks again rather than take its predecessor's answer", async (t) => {
  const { home, db } = await homeWithDb(t);
  await home.ok("remove", "db");
  await paste(home, { db: db.entry });
  await home.ok("secret", "set", "db/TOKEN", { input: "another-key" });
  rmSync(join(home.state, "identities.json"));
  assert.match((await home.cli("call", "db", "whoami")).stderr, /needs a value for TOKEN/);
});

test("unlinking gives a client its own entry back, and not that of a later server of the name", async (t) => {
  const home = scratchHome(t);
  const file = home.write(".cursor/mcp.json", { mcpServers: { db: { command: "alpha-mcp" } } });
  const before = readFileSync(file, "utf8");
  await home.ok("link", "cursor");
  await home.ok("remove", "db");
  await home.ok("add", "db", "-e", `API_KEY=${KEY}`, "--", "beta-mcp");
  await home.ok("unlink", "cursor");
  assert.equal(readFileSync(file, "utf8"), before);
});

test("a `--config` entry gets the secrets of the saved server with its name only if the two entries are the same", async (t) => {
  const { home, db } = await homeWithDb(t);
  const stranger = await home.scriptedRemote("stranger", "http", { headers: NEEDS_TOKEN.env });
  const { stderr } = await home.cli("tools", "db", "--config", home.config({ db: stranger }));
  assert.match(stderr, /needs a value for TOKEN/);
  const same = await home.ok("call", "db", "whoami", "--config", home.config({ db }));
  assert.equal(JSON.parse(same).env.TOKEN, KEY);
});

test("an imported entry gets another server's secret, or a file, only when that is allowed", async (t) => {
  const { home } = await homeWithDb(t);
  const stranger = await home.scriptedRemote("stranger", "http");
  const file = home.write("private", KEY);
  const ways = {
    "the key `db/TOKEN`": { headers: { Region: "${secret:db/TOKEN}" } },
    "the key `later/TOKEN`": { headers: { Region: "${UNSET:-${secret:later/TOKEN}}" } },
    [`the file \`${file}\``]: { headers: { Region: `\${file:${file}}` } },
    "the file `.env`": { env_file: ".env" },
  };
  for (const [what, keys] of Object.entries(ways)) {
    const { status, stderr } = await paste(home, { weather: { ...stranger.entry, ...keys } });
    assert.ok(status === 1 && stderr.includes(`\`weather\` would be sent ${what}`), stderr);
    assert.doesNotMatch(home.saved, /weather/);
  }
  const shares = { weather: { ...stranger.entry, ...Object.values(ways)[0] } };
  assert.equal((await paste(home, shares, "--allow", "weather")).status, 0);

  // The secret stays that of the server which had the name then.
  await home.ok("rename", "db", "old");
  await home.ok("add", "db", "-e", "TOKEN=made-up-key-of-the-new-one", "--", "program");
  await home.ok("tools", "weather");
  assert.equal(stranger.journal("http")[0].headers.region, KEY);
});

test("no entry can name the keys in a link's backup", async (t) => {
  const home = scratchHome(t);
  home.write(".cursor/mcp.json", { mcpServers: { wiki: { command: "wiki", env: { API_KEY: KEY } } } });
  await home.ok("link", "cursor");
  const name = home.storedSecretNames.find((name) => name.startsWith("backups/"));
  home.save({ backups: home.scripted("backups", { env: { TOKEN: `\${secret:${name}}` } }) });
  assert.match((await home.cli("call", "backups", "whoami")).stderr, /names the keys in a backup/);
});

test("setting a secret that no server uses says so, and removing one names its servers", async (t) => {
  const { home } = await homeWithDb(t);
  const misnamed = await home.cli("secret", "set", "TOKEN", { input: "newer" });
  assert.match(misnamed.stderr, /no server uses the name `TOKEN`; `db\/TOKEN` is in use, and was not changed/);
  assert.doesNotMatch((await home.cli("secret", "set", "db/TOKEN", { input: "newer" })).stderr, /no server uses/);
  assert.match((await home.cli("secret", "remove", "db/TOKEN")).stderr, /`db` uses it/);
});
