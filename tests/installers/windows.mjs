// The Windows installer, run for real. It changes this user's programs and registry, so it is for a machine or a Wine
// prefix that is thrown away afterwards, and `scripts/test` leaves it out.
// Usage: PATCHBAY_INSTALLER=SETUP.exe node --test tests/installers/windows.mjs

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { entriesIn, launch } from "../clients/desk.mjs";
import { scratchHome } from "../rig/index.mjs";

assert.ok(process.env.PATCHBAY_INSTALLER, "PATCHBAY_INSTALLER must name the installer");
const INSTALLER = resolve(process.env.PATCHBAY_INSTALLER);
const FOLDER = join(process.env.LOCALAPPDATA, "Programs", "Patchbay");
const PROGRAM = join(FOLDER, "patchbay.exe");
const DATA_HOME = join(process.env.LOCALAPPDATA, "patchbay");

const PATH = ["HKCU\\Environment", "/v", "Path"];
const AUTOSTART = ["HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run", "/v", "Patchbay"];

/** The type and text of a value in the registry, if it exists. */
function readValue(value) {
  const [, type, text] =
    /(REG_\w+) +(.*)/.exec(spawnSync("reg", ["query", ...value], { encoding: "utf8" }).stdout) ?? [];
  return type && { type, text };
}

function writeValue(value, { type, text }) {
  execFileSync("reg", ["add", ...value, "/t", type, "/d", text, "/f"]);
}

/** Runs an installer or uninstaller silently, with the real user's folders and the scratch home's data. */
function runSilently(home, program, args = [], variables = {}) {
  const env = { ...process.env, PATCHBAY_HOME: home.state, PATCHBAY_SECRETS: "file", ...variables };
  const options = { env, argv0: `"${program}"`, windowsVerbatimArguments: true, stdio: "ignore" };
  return spawnSync(program, ["/S", ...args], options).status;
}

function install(home) {
  assert.equal(runSilently(home, INSTALLER), 0);
}

/** With `_?=`, the uninstaller does not hand over to a copy of itself, so that it can be waited for. */
function uninstall(home, args = [], variables = {}) {
  return runSilently(home, join(FOLDER, "uninstall.exe"), [...args, `_?=${FOLDER}`], variables);
}

async function linkCursor(home, program = PROGRAM) {
  const file = home.write("project/.cursor/mcp.json", { mcpServers: { alpha: home.scripted("alpha").entry } });
  const text = () => readFileSync(file, "utf8");
  const original = text();
  const { status, stderr } = await home.run(program, ["link", "cursor", "--file", file]).finished();
  assert.equal(status, 0, stderr);
  return { file, original, linked: text(), text, connect: () => launch(home, entriesIn(text()).alpha) };
}

const echo = (client) => client.text("echo", { text: "hi" });

test("it installs outside the data home, and a long PATH gains one folder and loses it again", (t) => {
  const home = scratchHome(t);
  const folders = Array.from({ length: 300 }, (_, index) => `%USERPROFILE%\\some tools\\number ${index}`);
  const before = { type: "REG_EXPAND_SZ", text: folders.join(";") };
  writeValue(PATH, before);

  install(home);
  install(home);
  assert.ok(existsSync(PROGRAM) && existsSync(join(FOLDER, "patchbay-desktop.exe")));
  assert.ok(!existsSync(DATA_HOME));
  assert.deepEqual(readValue(PATH), { ...before, text: `${before.text};${FOLDER}` });
  assert.equal(readValue(AUTOSTART), undefined);

  assert.equal(uninstall(home), 0);
  assert.deepEqual(readValue(PATH), before);
  assert.deepEqual(readdirSync(FOLDER), ["uninstall.exe"]);
});

for (const uninstallsFirst of [false, true]) {
  test(`an upgrade that ${uninstallsFirst ? "uninstalls first" : "installs over it"} keeps a connected client and the start at login`, async (t) => {
    const home = scratchHome(t);
    install(home);
    const autostart = { type: "REG_SZ", text: `"${FOLDER}\\patchbay-desktop.exe" --hidden` };
    writeValue(AUTOSTART, autostart);
    const cursor = await linkCursor(home);
    const client = await cursor.connect();
    assert.equal(await echo(client), "hi");
    const oldHub = await home.hub();

    if (uninstallsFirst) assert.equal(uninstall(home, ["/UNLINK"], { PATCHBAY_INSTALLER_VERSION: "999.0.0" }), 0);
    install(home);
    assert.equal(readdirSync(join(FOLDER, "replaced")).length, 1);
    assert.equal(cursor.text(), cursor.linked);
    assert.deepEqual(readValue(AUTOSTART), autostart);
    assert.equal(await echo(client), "hi");
    assert.notEqual((await home.hub()).pid, oldHub.pid);
  });
}

test("uninstalling unlinks only if that is asked for, and stops if a file cannot be put back", async (t) => {
  const home = scratchHome(t);
  install(home);
  const cursor = await linkCursor(home);
  assert.equal(uninstall(home), 0);
  assert.equal(cursor.text(), cursor.linked);
  assert.equal(readValue(AUTOSTART), undefined);

  install(home);
  assert.equal(await echo(await cursor.connect()), "hi");
  writeFileSync(cursor.file, "{ torn");
  assert.notEqual(uninstall(home, ["/UNLINK"]), 0);
  assert.ok(existsSync(PROGRAM));

  writeFileSync(cursor.file, cursor.linked);
  assert.equal(uninstall(home, ["/UNLINK"]), 0);
  assert.equal(cursor.text(), cursor.original);
  assert.ok(!existsSync(PROGRAM));
});

test("an installation in the data home moves out, and its clients follow", async (t) => {
  const home = scratchHome(t);
  install(home);
  mkdirSync(DATA_HOME);
  for (const name of ["patchbay.exe", "patchbay-desktop.exe"]) copyFileSync(join(FOLDER, name), join(DATA_HOME, name));
  writeFileSync(join(DATA_HOME, "servers.json"), "{}");
  assert.equal(uninstall(home), 0);
  writeValue(AUTOSTART, { type: "REG_SZ", text: `${DATA_HOME}\\patchbay-desktop.exe --hidden` });
  const cursor = await linkCursor(home, join(DATA_HOME, "patchbay.exe"));
  assert.equal(await echo(await cursor.connect()), "hi");

  install(home);
  assert.deepEqual(readdirSync(DATA_HOME), ["servers.json"]);
  assert.equal(entriesIn(cursor.text()).alpha.command, PROGRAM);
  assert.equal(readValue(AUTOSTART).text, `"${FOLDER}\\patchbay-desktop.exe" --hidden`);
  assert.equal(await echo(await cursor.connect()), "hi");
});
