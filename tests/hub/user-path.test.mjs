// Putting `patchbay` on the user's PATH, on Linux and macOS.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, readFileSync, realpathSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { PATCHBAY } from "../rig/programs.mjs";

const SYSTEM_PATH = "/usr/bin:/bin";

/** Starts a hub from a copy of the program in `folder`, for a user whose PATH has only what `envOf(home)` gives. */
async function serveFrom(t, folder, envOf = () => ({})) {
  const home = scratchHome(t);
  Object.assign(home.env, { PATH: home.folder("empty"), ...envOf(home) });
  const program = join(home.folder(folder), "patchbay");
  copyFileSync(PATCHBAY, program);
  const hub = await home.hubOf(home.run(program, ["serve"]));
  return { home, hub, program, link: join(home.path, ".local/bin/patchbay") };
}

const BASH_FILE = process.platform === "darwin" ? ".profile" : ".bashrc";
for (const [shell, flags, file] of [
  ["/bin/bash", process.platform === "darwin" ? "-lic" : "-ic", BASH_FILE],
  ["/bin/sh", "-lc", ".profile"],
]) {
  test(`a new ${basename(shell)} finds the program, and its start-up file gains one line`, async (t) => {
    const { home, hub, link } = await serveFrom(t, "My Apps", () => ({ SHELL: shell }));
    const path = home.write(file, "export MINE=kept");
    assert.deepEqual(await hub.api("path_status"), { state: "missing" });

    assert.match(await hub.api("add_to_path"), /added a line to/);
    const text = readFileSync(path, "utf8");
    await hub.api("add_to_path");
    assert.equal(readFileSync(path, "utf8"), text);
    assert.deepEqual(await hub.api("path_status"), { state: "on_path" });

    const script = 'echo "$MINE $PATH"; patchbay --version';
    const { stdout } = await home
      .run(shell, [flags, script], { env: { PATH: SYSTEM_PATH }, detached: true })
      .finished();
    assert.match(stdout, /^kept .*\/\.local\/bin\npatchbay \d/);
    assert.equal(realpathSync(link), join(home.path, "My Apps/patchbay"));
  });
}

test("with ~/.local/bin on the PATH only the link is made, and it follows a move of the app", async (t) => {
  const { home, hub, link } = await serveFrom(t, "old", (home) => ({ PATH: join(home.path, ".local/bin") }));
  assert.equal(await hub.api("add_to_path"), `Made the link ${link}.`);
  assert.ok(!existsSync(join(home.path, ".profile")));
  await home.ok("quit");

  renameSync(join(home.path, "old"), join(home.path, "new"));
  const moved = join(home.path, "new/patchbay");
  await home.run(moved, ["status"]).finished();
  assert.equal(realpathSync(link), moved);
});

test("another program of that name is reported, and never replaced", async (t) => {
  const { home, hub, link } = await serveFrom(t, "app", (home) => ({ PATH: join(home.path, ".local/bin") }));
  home.write(".local/bin/patchbay", "mine");
  assert.deepEqual(await hub.api("path_status"), { state: "other_copy", program: link });
  await assert.rejects(hub.api("add_to_path"), /is another program/);
  assert.equal(readFileSync(link, "utf8"), "mine");
});

test("a program in a temporary folder gets no link", async (t) => {
  const { hub, link } = await serveFrom(t, "AppTranslocation/1");
  await assert.rejects(hub.api("add_to_path"), /temporary folder/);
  assert.ok(!existsSync(link));
});

test("with a shell whose files Patchbay does not know, the user is told what is left to do", async (t) => {
  const { hub } = await serveFrom(t, "app", () => ({ SHELL: "/bin/tcsh" }));
  await assert.rejects(hub.api("add_to_path"), /cannot set the PATH of your shell/);
  assert.deepEqual(await hub.api("path_status"), { state: "missing" });
});
