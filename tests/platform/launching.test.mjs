// Finding and starting servers: by name, through `npx` and scripts, and in folders with awkward names.

import assert from "node:assert/strict";
import { delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { IS_WINDOWS, PATCHBAY, real, scratchHome, textOf, untilGone } from "../rig/index.mjs";
import { AWKWARD_FOLDER, installLauncher, sdkClient } from "./setup.mjs";

/** Under Wine, on a busy machine, npm takes over a minute to load. */
const NPX_TIMEOUT_S = 300;

const whoami = async (home, ...args) => JSON.parse(textOf(await home.json("call", "alpha", "whoami", ...args)));

test("a published server is added, and reads a file whose path has spaces", async (t) => {
  const home = scratchHome(t);
  const file = home.write(`${AWKWARD_FOLDER}/to do.txt`, "Buy cables.");
  await home.ok("add", "files", "--", "node", ...real.filesystem(dirname(file)).args);
  assert.equal(textOf(await home.json("call", "files", "read_text_file", `path=${file}`)), "Buy cables.");
});

test("a script is found on the PATH by its bare name, and gets its arguments unchanged", async (t) => {
  const home = scratchHome(t);
  const folder = dirname(installLauncher(home, "gadget", home.scripted("unnamed")));
  const name = "a b&c|d (e) <f> é";
  home.save({
    alpha: { command: "gadget", args: [`--name=${name}`], env: { PATH: folder + delimiter + home.env.PATH } },
  });
  assert.equal((await whoami(home)).name, name);
});

test("a script is found by its full path, and by one from the server's folder", async (t) => {
  const home = scratchHome(t);
  const script = installLauncher(home, "gadget", home.scripted("alpha"));
  const cwd = dirname(script);
  for (const command of [script, join(cwd, "gadget"), "./gadget"]) {
    home.save({ alpha: { command, cwd } });
    assert.equal((await whoami(home)).cwd, cwd);
  }
});

test("a file that is no program is refused with a hint that fits the system", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: { command: home.write("server.js", "console.log(1)") } });
  const { stderr } = await home.cli("tools", "alpha");
  assert.match(stderr, /server\.js cannot be run/);
  assert.equal(stderr.includes("chmod"), !IS_WINDOWS);
});

test("`npx` runs a project's package for an SDK client, and the stop ends all that it started", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", "--stubborn");
  // The launcher is not left to `npm install`, since Wine's `cmd` cannot run those that npm writes.
  installLauncher(home, "gadget", alpha, "node_modules/.bin");
  const env = { npm_config_offline: "true", npm_config_update_notifier: "false" };
  home.save({ alpha: { command: "npx", args: ["-y", "gadget"], env, start_timeout_s: NPX_TIMEOUT_S } });

  const client = await sdkClient(home, { command: PATCHBAY, args: ["connect"] });
  const call = { name: "alpha__echo", arguments: { text: "by npx" } };
  assert.equal(textOf(await client.callTool(call, undefined, { timeout: NPX_TIMEOUT_S * 1000 })), "by npx");
  await home.ok("stop", "alpha");
  await untilGone(...alpha.pids);
});

test("a command with no hub finds `node` without PATHEXT", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: { ...home.scripted("alpha").entry, command: "node" } });
  assert.equal((await whoami(home, { env: { PATHEXT: undefined } })).name, "alpha");
});

test("a variable reaches the server as its entry spells it", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha", { env: { apiBase: "here" } }) });
  assert.equal((await whoami(home)).env.apiBase, "here");
});

test("a script that runs a missing command is diagnosed", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: { command: installLauncher(home, "gadget", { entry: { command: "no-such-tool", args: [] } }) } });
  assert.match((await home.cli("tools", "alpha")).stderr, /a command that it runs was not found/);
});

if (IS_WINDOWS) {
  test("an argument that a .cmd file cannot take is explained", async (t) => {
    const home = scratchHome(t);
    home.save({ alpha: { command: installLauncher(home, "gadget", home.scripted("alpha")), args: ["two\nlines"] } });
    assert.match((await home.cli("tools", "alpha")).stderr, /cannot take an argument with a line break/);
  });

  test("the case of a variable's name does not matter", async (t) => {
    const home = scratchHome(t);
    const env = { Path: "C:\\first;${path}", COPY: "${UserProfile}" };
    home.save({ alpha: home.scripted("alpha", { env }) });
    const seen = (await whoami(home)).env;
    const paths = Object.keys(seen).filter((name) => name.toUpperCase() === "PATH");
    assert.deepEqual(
      paths.map((name) => seen[name]),
      [`C:\\first;${home.env.PATH}`],
    );
    assert.equal(seen.COPY, home.path);
  });
}
