// Locking, updating and reviving servers in the window, with the real npm and a registry on loopback.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { clearNpmCache, installNumbers, NOTES_ENTRY, Registry } from "../packages/registry.mjs";
import { until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

async function openWithRegistry(t) {
  const app = await openUi(t);
  return { ...app, registry: await Registry.start(app.home) };
}

async function openNotes(t) {
  const app = await openWithRegistry(t);
  await app.hub.api("save_server", { name: "notes", entry: JSON.stringify(NOTES_ENTRY), replacing: null });
  await app.ui.go("servers", "notes", "version");
  return app;
}

async function versionOf(hub) {
  return (await hub.json("notes", "about")).version;
}

test("an import offers to lock all, and an update is shown before it switches and can be rolled back", async (t) => {
  const { home, hub, page, ui, registry } = await openWithRegistry(t);
  await page.keyboard.press("i");
  const git = { command: "npx", args: ["-y", "./not-published"], disabled: true };
  await ui.fill("Config to import", JSON.stringify({ mcpServers: { notes: NOTES_ENTRY, git } }));
  await ui.press("Import 2 servers", ui.dialog);
  const bar = page.getByRole("status", { name: "Locking" });
  await ui.sees("Lock notes?", bar);
  await audit(page, "lock offer");
  await ui.press("Lock all", bar);
  await ui.sees("Locked 1 server");
  await ui.go("servers", "git", "version");
  await ui.sees("from a folder, Git or an address");

  registry.library("1.2.0");
  registry.notes("1.1.0", { extraTools: ["erase"], description: "Adds a <b>note</b>." });
  await ui.go("dashboard");
  await ui.press("Check for updates");
  await ui.sees("Version 1.1.0 is available");
  await ui.sees("update", page.getByRole("navigation", { name: "Sidebar" }));
  await audit(page, "dashboard with an update");
  await ui.press("Try an update");
  await ui.sees("has passed its trial");
  await page.getByRole("row", { name: "notes-library 1.0.0 1.2.0" }).waitFor();
  await ui.sees("Adds a <b>note</b>.");
  await audit(page, "trial of an update");
  assert.equal(await versionOf(hub), "1.0.0");
  await ui.press("Cancel");
  await until("the trial's install to go", () => installNumbers(home).length === 1);

  await ui.press("Try an update");
  await ui.press("Switch to it");
  await ui.sees("Locked at 1.1.0");
  assert.equal(await versionOf(hub), "1.1.0");
  await ui.press("Roll back to 1.0.0");
  await ui.sees("It is back at 1.0.0.");
  assert.equal(await versionOf(hub), "1.0.0");
});

test("a broken server is revived with one click, and is told that old bugs come back", async (t) => {
  const { home, hub, page, ui, registry } = await openNotes(t);
  await versionOf(hub);
  await hub.api("stop_server", { name: "notes" });
  registry.library("2.0.0", { code: "process.exit(3)" });
  clearNpmCache(home);
  await assert.rejects(hub.api("start_server", { name: "notes" }), { code: "exited" });
  await ui.go("servers", "notes");
  await ui.sees("brings back old bugs");
  await audit(page, "revival");
  await ui.press("Diagnose");
  await ui.press("Install as it last worked", ui.dialog);
  await ui.sees("It is now locked at notes-mcp 1.0.0.");
  assert.equal((await hub.json("notes", "about")).library, "1.0.0");
});

test("an install shows its step and can be cancelled, and a script runs only once it is ticked", async (t) => {
  const { home, hub, page, ui, registry } = await openNotes(t);
  const marker = join(home.path, "script-ran");
  registry.library("1.1.0", { scripts: { postinstall: `node -e "fs.writeFileSync(process.argv[1], '')" ${marker}` } });
  registry.onStalled = () => {};
  await ui.press("Lock");
  await ui.sees("Installing…");
  await ui.press("Cancel");
  await ui.sees("Other versions");
  assert.equal((await hub.server("notes")).package.locked, null);
  await audit(page, "version tab");

  registry.onStalled = undefined;
  await ui.press("Lock");
  await page.getByLabel("notes-library").check();
  await audit(page, "install scripts");
  assert.ok(!existsSync(marker));
  await ui.press("Install with the ticked scripts");
  await ui.sees("Locked at 1.0.0");
  assert.ok(existsSync(marker));
});

test("an update asks before it runs a suite, and again before a call that may change data", async (t) => {
  const { home, ui, registry } = await openNotes(t);
  await home.ok("lock", "notes");
  home.write("state/suites/notes/main.json", {
    tools: [{ tool: "add", arguments: { note: "x" }, expect: { contains: '"version":"1.0.0"' } }],
  });
  registry.notes("1.1.0");
  await ui.press("Try an update");
  await ui.press("Run its tests too");
  await ui.press("Run with this call");
  await ui.sees("did not pass its trial");
  await ui.press("Dismiss");
  await ui.press("Try an update");
  await ui.press("Only the built-in checks");
  await ui.sees("has passed its trial");
});
