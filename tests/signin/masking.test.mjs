import assert from "node:assert/strict";
import { test } from "node:test";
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
