// Servers and entries that ask for more than Patchbay or the system gives.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome, serving, until } from "../rig/index.mjs";

for (const transport of ["http", "sse"]) {
  test(`pings over ${transport} are all answered, on at most 64 connections at a time`, async (t) => {
    const { hub, alpha } = await serving(t, { alpha: [`--transport=${transport}`, "--ping-flood=200"] });
    const pongs = () => alpha.journal("pong").length;

    assert.equal(await hub.text("alpha", "echo", { text: "hi" }), "hi");
    await until("64 answers to be held", () => pongs() >= 64);
    // This request leaves after any answers that were not kept waiting.
    await hub.api("call", { server: "alpha", method: "resources/list", params: "{}", call_id: null });
    assert.equal(pongs(), 64);

    alpha.open("pongs");
    await until("every ping to be answered", () => pongs() === 200);
  });
}

const LINUX_ONLY = { skip: process.platform !== "linux" };

test("a variable or an argument that is too large for the system is named, and not shown", LINUX_ONLY, async (t) => {
  const home = scratchHome(t);
  const bundle = `\${file:${home.write("bundle.pem", "certificate ".repeat(20_000))}}`;
  home.save({
    variable: { command: "true", env: { CA_BUNDLE: bundle } },
    argument: { command: "true", args: ["--ca", bundle] },
  });

  const variable = await home.cli("call", "variable", "echo");
  assert.match(variable.stderr, /too large for the system\s+.*the variable `CA_BUNDLE` has 239999 bytes/);
  assert.doesNotMatch(variable.stderr, /certificate/);
  assert.match((await home.cli("call", "argument", "echo")).stderr, /argument 2 has 239999 bytes/);
});
