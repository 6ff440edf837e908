// Secrets whose names or values are easy to misread.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

const KEY = "sk-abcdefghijklmnopqrstuvwx";

async function keyOf(home, server) {
  return JSON.parse(await home.ok("call", "--", server, "whoami")).env.API_KEY;
}

test("a server whose name starts with a dash gets its key after an import", async (t) => {
  const home = scratchHome(t);
  await home.ok("import", home.config({ "-notes": home.scripted("notes", { env: { API_KEY: KEY } }) }));
  assert.ok(!home.saved.includes(KEY));
  assert.equal(await keyOf(home, "-notes"), KEY);
});

test("a secret from stdin is trimmed as a file is, with a warning if more than line breaks went", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha", { env: { API_KEY: "${secret:key}" } }) });

  const blankLines = await home.cli("secret", "set", "key", { input: `\n${KEY}\r\n\r\n` });
  assert.doesNotMatch(blankLines.stderr, /warning/);
  assert.equal(await keyOf(home, "alpha"), KEY);

  const spaces = await home.cli("secret", "set", "key", { input: "two words \n" });
  assert.match(spaces.stderr, /warning: the spaces around the value were left out/);
  assert.equal(await keyOf(home, "alpha"), "two words");
});
