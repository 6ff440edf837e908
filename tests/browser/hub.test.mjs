// What the UI shows of the hub itself: tokens, connected clients, a broken servers.json, and a hub that has gone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { openAlpha, openUi } from "./page.mjs";

test("a token made in the page lets a client in until it is revoked, and that client's session is shown", async (t) => {
  const { hub, page, ui } = await openAlpha(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await ui.go("clients");
  await ui.sees(hub.url("/mcp"));
  await ui.press("New access token");
  await ui.fill("Client", "editor");
  await ui.press("Create");
  // The button says "Copied" for only a moment, so the page itself watches for that from before the click.
  const copied = page.waitForFunction(() => document.querySelector("button[aria-label=Copied]") !== null);
  await Promise.all([copied, ui.press("Copy the access token")]);
  const token = await page.evaluate(() => navigator.clipboard.readText());
  await ui.press("Done");

  const client = await hub.client({ token });
  const session = page.getByRole("region", { name: "Connected now" }).getByRole("row", { name: "editor" });
  await session.waitFor();
  assert.ok((await client.names()).includes("patchbay_ping"));
  await page.getByRole("switch", { name: "Offer the patchbay_ping tool" }).click();
  await until("the ping tool to go", async () => !(await client.names()).includes("patchbay_ping"));

  await ui.press("New access token");
  await ui.fill("Client", "editor");
  await ui.sees("will stop working", ui.dialog);
  await ui.press("Cancel", ui.dialog);

  await ui.press("Revoke the access token of editor");
  await ui.press("Revoke", ui.dialog);
  await session.waitFor({ state: "detached" });
  await assert.rejects(client.names(), { status: 401 });
});

test("the stdio snippet is a config that works", async (t) => {
  const { home, page, ui } = await openAlpha(t);
  await ui.go("clients");
  const snippet = await page.getByRole("region", { name: "Connect a client" }).locator("pre").textContent();
  const { command, args, env } = JSON.parse(snippet).mcpServers.patchbay;
  const program = home.run(command, args, { env: { PATCHBAY_HOME: undefined, ...env } });
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "pasted", version: "1" } };
  program.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  await page.getByRole("row", { name: "pasted" }).waitFor();
});

test("when the hub goes away the page says so, and keeps what it knew", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.run("echo", { text: "before" });
  await ui.sees("before", ui.result);
  await hub.program.kill();
  await ui.sees("Patchbay is not running");
  await ui.sees("before", ui.result);
  await page.getByRole("option", { name: "whoami" }).waitFor();
});

test("a one-time address from `patchbay open` that has been used tells how to get another", async (t) => {
  const { link, page } = await openUi(t);
  assert.doesNotMatch(page.url(), /#enter=/);
  const second = await page.context().newPage();
  await second.goto(link);
  await second.getByText("patchbay open").waitFor();
});

test("a servers file that does not parse, or has an unknown setting, is shown on the dashboard until it is mended", async (t) => {
  const { home, page, servers, ui } = await openAlpha(t);
  home.write("state/servers.json", '{"mcpServers": {\n  "alpha": ');
  await ui.sees(/line 2/i, page.getByRole("alert"));
  home.save(servers, { settings: { ping_tol: false } });
  await ui.sees(/settings\.ping_tol/, page.getByRole("alert"));
  home.save(servers);
  await page.getByRole("alert").waitFor({ state: "detached" });
});
