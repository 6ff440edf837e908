// Locking an image by its digest. No engine runs here: a stand-in answers as Docker's manual says that it would.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";

const [OLD, NEW] = ["a", "b"].map((digit) => `sha256:${digit.repeat(64)}`);

function homeWithDocker(t, references) {
  const home = scratchHome(t);
  const { command, args } = home.scripted("alpha").entry;
  const script = [
    "#!/bin/sh",
    'echo "$*" >>"$HOME/commands"',
    "case $1 in",
    `  run) exec ${[command, ...args].map((word) => `'${word}'`).join(" ")} ;;`,
    `  image) echo '${JSON.stringify(references)}' ;;`,
    `  buildx) echo '{"digest": "${NEW}"}' ;;`,
    "esac",
  ];
  const docker = home.write("bin/docker", script.join("\n"), { mode: 0o755 });
  home.save({ alpha: { command: docker, args: ["run", "-i", "--rm", "-e", "KEY", "acme/alpha:1", "--flag"] } });
  return home;
}

async function lastRun(home) {
  await home.ok("call", "alpha", "echo", "text=hi");
  return readFileSync(join(home.path, "commands"), "utf8").trim().split("\n").at(-1);
}

test("an image is run by its digest, updated to its tag's new one, and rolled back", async (t) => {
  const home = homeWithDocker(t, [`other/name@${NEW}`, `acme/alpha@${OLD}`]);
  await home.ok("lock", "alpha");
  assert.equal(await lastRun(home), `run -i --rm -e KEY acme/alpha@${OLD} --flag`);
  assert.equal((await home.json("outdated")).servers[0].latest, NEW);
  await home.ok("update", "alpha", "--yes");
  assert.equal(await lastRun(home), `run -i --rm -e KEY acme/alpha@${NEW} --flag`);
  await home.ok("rollback", "alpha");
  assert.equal(await lastRun(home), `run -i --rm -e KEY acme/alpha@${OLD} --flag`);
  assert.match((await home.cli("lock", "alpha", "--as-of", "release")).stderr, /cannot be chosen by its date/);
});

test("an image that was built here cannot be locked", async (t) => {
  const home = homeWithDocker(t, []);
  assert.match((await home.cli("lock", "alpha")).stderr, /built here, and so has no digest/);
  assert.equal(await lastRun(home), "run -i --rm -e KEY acme/alpha:1 --flag");
});
