// What a server's page takes away can be put back or is named first, and a second click takes nothing.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openAlpha, openUi } from "./page.mjs";

test("Start and Stop keep their places, and the focus", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha");
  const header = page.locator("main > header");
  const stop = header.getByRole("button", { name: "Stop", exact: true });
  const { x, y, width, height } = await stop.boundingBox();
  await stop.click();
  await ui.sees("Stopped", header);
  const under = await page.evaluate(
    ([x, y]) => document.elementFromPoint(x, y).textContent,
    [x + width / 2, y + height / 2],
  );
  assert.equal(under, "Stop");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Stop");
  await ui.sees("until you start it", header);
  assert.equal((await hub.server("alpha")).state, "stopped");
});

test("removing a server can be undone, and it then runs again", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  await hub.api("create_profile", { name: "work", servers: ["alpha"] });
  const before = home.saved;
  await ui.go("servers", "alpha", "settings");
  await ui.press("Remove");
  await ui.sees("disable it", ui.dialog);
  await audit(page, "removing a server");
  await ui.press("Remove", ui.dialog);
  await ui.press("Undo");
  await until("the old file", () => home.saved === before);
  await page.getByRole("row", { name: /^alpha Running/ }).waitFor();
});

test("an idle, a stopped and a disabled server each say what that means", async (t) => {
  const { home, page, ui } = await openUi(t, (home) => ({ alpha: home.scripted("alpha") }));
  const header = page.locator("main > header");
  await ui.go("servers", "alpha");
  await ui.sees("starts when a client needs it", header);
  await home.ok("stop", "alpha");
  await ui.sees("stays stopped until you start it", header);
  await home.ok("disable", "alpha");
  await ui.sees("clients do not see it", header);
});

test("a one-click fix keeps comments, and can be undone", async (t) => {
  const { home, hub, ui } = await openUi(t);
  const { url } = await home.scriptedRemote("old", "sse");
  home.write("state/servers.json", `{"mcpServers": {"old": {"type": "http", /* Mine. */ "url": "${url}"}}}`);
  const before = home.saved;
  await ui.press("Start old");
  await ui.press("Use sse");
  await hub.untilState("old", "running");
  assert.equal(home.saved, before.replace('"http"', '"sse"'));
  await ui.press("Undo");
  await until("the old settings", () => home.saved === before);
});

test("discarded settings can be brought back", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await ui.press("Discard");
  await ui.press("Undo");
  await ui.sees("Unsaved changes");
  assert.equal(await page.getByLabel("Call timeout").inputValue(), "77");
});

test("only the changed tools that are on screen are approved", async (t) => {
  const toolsSaying = (description) =>
    Array.from({ length: 30 }, (_, index) => ({ name: `tool${index}`, description, inputSchema: { type: "object" } }));
  const program = `
    const tools = JSON.parse(process.env.TOOLS);
    require("readline").createInterface(process.stdin).on("line", (line) => {
      const { id, method } = JSON.parse(line);
      const greeting = { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "many", version: "1" } };
      const result = { initialize: greeting, "tools/list": { tools }, ping: {} }[method];
      const reply = result ? { result } : { error: { code: -32601, message: "unknown" } };
      if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
    });`;
  const env = (description) => ({ TOOLS: JSON.stringify(toolsSaying(description)) });
  const servers = (home) => ({
    many: { command: process.execPath, args: [home.write("many.cjs", program)], env: env("before") },
  });
  const { hub, ui } = await openUi(t, servers, { start: ["many"] });
  await hub.api("change_server", { name: "many", set: { env: env("after") } });
  await ui.go("servers", "many");
  await ui.press("Review");
  await ui.sees("− Before", ui.dialog);
  await ui.dialog.getByRole("button", { name: /^Approve (all|these)/ }).click();
  await until("an approval", async () => (await hub.server("many")).changed_tools < 30);
  assert.equal((await hub.server("many")).changed_tools, 5);
});
