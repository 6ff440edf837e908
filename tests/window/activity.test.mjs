// The record of calls, approvals and tool changes, in the real window and tray.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { real, scratchHome, until } from "../rig/index.mjs";
import { startDesktop } from "./desktop.mjs";

test("an official client's call is found in the window, saved as a test, and fails once its server is broken", async (t) => {
  const home = scratchHome(t);
  const path = home.write("notes/today.txt", "Buy more patch cables.");
  home.save({ files: real.filesystem(home.folder("notes")) });
  const window = await (await startDesktop(home)).drive();
  const hub = await home.hub();

  const client = new Client({ name: "sdk-test", version: "1.0.0" });
  const requestInit = { headers: { authorization: `Bearer ${await hub.token("claude")}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL(hub.url("/mcp")), { requestInit }));
  home.onClose(() => client.close());
  await client.callTool({ name: "files__read_text_file", arguments: { path } });
  await client.callTool({ name: "files__list_allowed_directories", arguments: {} });

  await window.click("Activity");
  await window.sees("[role=option]", "list_allowed_directories");
  await window.type("Search calls", "patch cables");
  const rows = () => window.driver.findElements({ css: "[role=option]" });
  await until("the one call that matches", async () => (await rows()).length === 1);
  await (await rows())[0].click();
  await window.sees("[aria-label=Call]", "by claude");
  await window.sees("[aria-label=Result]", "Buy more patch cables.");
  await window.click("Save as a test");
  await window.sees("dialog [aria-label='Test case']", "Buy more patch cables.");
  await window.click("Save");
  await window.sees(".toasts", "Added to");

  await window.click("Export");
  await window.sees("dialog", "Export calls");
  await window.click("Export");
  await window.sees(".toasts", "Downloads");
  const [exported] = readdirSync(join(home.path, "Downloads"));
  assert.match(readFileSync(join(home.path, "Downloads", exported), "utf8"), /read_text_file.*patch cables/);

  const runSuite = () => home.cli("test", "--server", "files", "--test-tool", "read_text_file");
  const passed = await runSuite();
  assert.equal(passed.status, 0, passed.stdout);
  home.save({ files: real.filesystem(home.folder("elsewhere")) });
  const failed = await runSuite();
  assert.equal(failed.status, 1);
  assert.match(failed.stdout, /Access denied/);
});

test("a call that asks first opens the window and notifies, and a changed tool shows in the tray", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", { ask_tools: ["echo"], on_tool_change: "hold" });
  home.save({ alpha });
  const desktop = await startDesktop(home);
  const window = await desktop.drive();
  const client = await (await home.hub()).client({ name: "cursor" });
  await desktop.tray.item("Open Patchbay");
  await desktop.closeWindow();

  const answer = client.text("alpha__echo", { text: "<b>may I</b>" });
  await window.follow();
  await window.sees("[role=dialog]", "<b>may I</b>");
  await until("a system notification", () => desktop.tray.notifications.includes("Cursor wants to call echo of alpha"));
  assert.match(desktop.tray.notificationBodies.at(-1), /^\{"text":"&lt;b&gt;may I&lt;\/b&gt;"\}/);
  await window.click("Allow once");
  assert.equal(await answer, "<b>may I</b>");

  await window.click("Preferences");
  await client.text("alpha__grow");
  await desktop.tray.click("▲ alpha: 1 tool changed, 1 held…");
  await window.click("Review");
  await window.sees("dialog", '"name": "sprout"');
  await window.click("Approve");
  await client.untilListed("alpha__sprout");
});
