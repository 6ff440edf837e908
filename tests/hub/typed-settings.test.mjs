// Settings that are saved as the user typed them: their numbers, and the keys in them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

const LONG = "123456789012345678901234567";

/** The text of `entry`, with `env` written as it is given. */
const withEnv = (entry, env) => JSON.stringify(entry, null, 2).replace("{", `{\n  "env": ${env},`);

test("a number in servers.json reaches the server with every digit", async (t) => {
  const home = scratchHome(t);
  const entry = withEnv(home.scripted("alpha").entry, `{"ID": ${LONG}, "RELEASE": 1.10}`);
  home.write("state/servers.json", `{"mcpServers": {"alpha": ${entry}}}`);
  const { env } = await (await home.serve()).json("alpha", "whoami");
  assert.deepEqual([env.ID, env.RELEASE], [LONG, "1.10"]);
});

test("a key that is typed as a number is stored with every digit", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({});
  const entry = withEnv(home.scripted("alpha").entry, `{"API_TOKEN": ${LONG}}`);
  await hub.api("save_server", { name: "alpha", entry, replacing: null });
  assert.doesNotMatch(home.saved, /12345678/);
  assert.match(readFileSync(join(home.state, "secrets.json"), "utf8"), new RegExp(`"${LONG}"`));
});

test("a key in a comment is not saved, but another comment is", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({});
  const save = (comment) => {
    const entry = `{\n  "command": "x",\n  // ${comment}\n  "env": {"API_KEY": "sk-live-new-0123456789abcdef"}\n}`;
    return hub.api("save_server", { name: "alpha", entry, replacing: null });
  };
  await assert.rejects(save('"API_KEY": "sk-live-old-0123456789abcdef"'), /line 3 has a key in a comment/);
  assert.doesNotMatch(home.saved, /sk-live/);
  await save("The key is from https://example.com/account");
  assert.match(home.saved, /The key is from/);
});

test("a new key does not replace one that a server with a mistake still refers to", async (t) => {
  const home = scratchHome(t);
  const env = { API_KEY: "${secret:good/API_KEY}" };
  const hub = await home.serve({ good: { command: "x", env }, flawed: { command: "x", env, scope: "galaxy" } });
  await home.ok("secret", "set", "good/API_KEY", { input: "sk-old-0123456789abcdef" });
  assert.deepEqual((await hub.api("list_secret_users"))["good/API_KEY"].sort(), ["flawed", "good"]);

  const entry = JSON.stringify({ command: "x", env: { API_KEY: "sk-new-0123456789abcdef" } });
  await hub.api("save_server", { name: "good", entry, replacing: "good" });
  assert.match(readFileSync(join(home.state, "secrets.json"), "utf8"), /sk-old/);
});

test("a key that is entered with its scheme is sent with that scheme once", async (t) => {
  const home = scratchHome(t);
  const { url } = await home.sdkRemote("legacy", "http", "made-up-0123456789");
  const hub = await home.serve({ tickets: { url, headers: { Authorization: "Bearer ${secret:tickets/key}" } } });
  await home.ok("secret", "set", "tickets/key", { input: "Bearer made-up-0123456789" });
  assert.equal((await hub.api("start_server", { name: "tickets" })).state, "running");
});
