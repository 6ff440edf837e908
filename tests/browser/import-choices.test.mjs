// What the Import dialog shows is what it imports, and it drops nothing unasked.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

const savedServers = (home) => JSON.parse(home.saved).mcpServers;

async function paste(ui, mcpServers) {
  await ui.fill("Config to import", JSON.stringify({ mcpServers }, null, 2));
}

/** Opens the import dialog in a home that has the server `wiki`, whose key is in the secret store. */
async function openWithWiki(t) {
  const opened = await openUi(t);
  const entry = {
    command: "wiki-mcp",
    env: { API_KEY: "the-saved-key-1234", SPACE: "docs" },
    disabled_tools: ["wipe"],
  };
  await opened.hub.api("save_server", { name: "wiki", entry: JSON.stringify(entry), replacing: null });
  await opened.ui.press("Import");
  await opened.page.getByLabel("Start them now").uncheck();
  return opened;
}

test("a clash names what Replace changes, a key included, and nothing that it keeps", async (t) => {
  const { home, page, ui } = await openWithWiki(t);
  await paste(ui, { wiki: { command: "wiki-mcp", env: { API_KEY: "the-pasted-key-5678" }, call_timeout_s: 9 } });
  await ui.sees("name taken");
  const changes = page.getByRole("table", { name: "What Replace changes in wiki" });
  assert.deepEqual(await changes.getByRole("rowheader").allTextContents(), [
    "Environment: API_KEY",
    "Environment: SPACE",
    "Call timeout",
  ]);
  await ui.sees("a different key", changes);
  assert.doesNotMatch(await page.getByRole("region", { name: "Preview" }).textContent(), /-key-\d|wipe/);
  await ui.press("Replace");
  await ui.sees("cannot be undone");
  await audit(page, "a clash");

  await ui.press("Replace 1 server");
  await ui.sees("Imported 1 server");
  assert.deepEqual(savedServers(home).wiki.disabled_tools, ["wipe"]);
});

test("a key that is the same as the stored one is no difference", async (t) => {
  const { ui } = await openWithWiki(t);
  await paste(ui, { wiki: { command: "other-mcp", env: { API_KEY: "the-saved-key-1234", SPACE: "docs" } } });
  await ui.sees("name taken");
  assert.deepEqual(await ui.dialog.getByRole("rowheader").allTextContents(), ["Command"]);
  await ui.press("Replace");
  await ui.sees("counts as a new server");
});

test("a choice of Replace does not pass to another text", async (t) => {
  const { page, ui } = await openWithWiki(t);
  await paste(ui, { wiki: { command: "first-mcp" } });
  await ui.press("Replace");
  await paste(ui, { wiki: { command: "second-mcp" }, fresh: { command: "fresh-mcp" } });
  await ui.sees("second-mcp", page.getByRole("region", { name: "Preview" }));
  assert.equal(await ui.dialog.locator("[type=submit]").textContent(), "Import 1 server");
});

test("leave to have a secret does not pass to another address", async (t) => {
  const { page, ui } = await openWithWiki(t);
  const headers = { X: "${secret:wiki/API_KEY}" };
  await paste(ui, { borrower: { url: "http://127.0.0.1:1/first", headers } });
  await page.getByLabel("Allow borrower to have that").check();
  await paste(ui, { borrower: { url: "http://127.0.0.1:1/second", headers } });
  await ui.sees("/second", page.getByRole("region", { name: "Preview" }));
  assert.equal(await page.getByLabel("Allow borrower to have that").isChecked(), false);
});

test("Keep both asks before the copy gets the saved server's secret, and then imports it", async (t) => {
  const { home, page, ui } = await openWithWiki(t);
  await paste(ui, { wiki: { command: "wiki-mcp", env: { API_KEY: "${secret:wiki/API_KEY}", SPACE: "other" } } });
  await ui.press("Keep both");
  await page.getByLabel("Allow wiki to have that").check();
  await ui.press("Import 1 server");
  await ui.sees("Imported 1 server");
  assert.deepEqual(Object.keys(savedServers(home)), ["wiki", "wiki-2"]);
});

test("the preview follows a change of the saved servers", async (t) => {
  const { hub, page, ui } = await openWithWiki(t);
  await paste(ui, { late: { command: "pasted-mcp" } });
  await page.getByRole("checkbox", { name: "late" }).waitFor();
  await hub.api("save_server", { name: "late", entry: '{"command": "saved-mcp"}', replacing: null });
  await ui.sees("name taken");
});

test("neither Escape nor a chosen file drops pasted text unasked", async (t) => {
  const { page, ui } = await openWithWiki(t);
  const preview = page.getByRole("region", { name: "Preview" });
  await paste(ui, { fresh: { command: "pasted-mcp" } });
  await ui.sees("pasted-mcp", preview);
  await preview.press("Escape");
  await ui.press("Keep editing");

  const buffer = Buffer.from('{"mcpServers": {"filed": {"command": "filed-mcp"}}}');
  const file = { name: "mcp.json", mimeType: "application/json", buffer };
  await page.locator("input[type=file]").setInputFiles(file);
  await ui.press("Keep my text");
  await ui.sees("pasted-mcp", preview);
  await page.locator("input[type=file]").setInputFiles(file);
  await ui.press("Open the file");
  await ui.sees("filed-mcp", preview);
  await preview.press("Escape");
  await ui.dialog.waitFor({ state: "detached" });
});

test("numbers are imported as they were typed", async (t) => {
  const { home, ui } = await openWithWiki(t);
  const entry = '{"command": "chat-mcp", "args": ["--api", 1.10], "env": {"GUILD": 123456789012345678901234}}';
  await ui.fill("Config to import", `{"mcpServers": {"chat": ${entry}}}`);
  await ui.press("Import 1 server");
  await ui.sees("Imported 1 server");
  const { args, env } = savedServers(home).chat;
  assert.deepEqual([args, env], [["--api", "1.10"], { GUILD: "123456789012345678901234" }]);
});

test("a mistake in the JSON is named in plain words", async (t) => {
  const { page, ui } = await openWithWiki(t);
  await ui.fill("Config to import", '{"mcpServers": {"a": {"command": "a"\n"args": []}}}');
  await ui.sees("a comma is missing", page.getByRole("region", { name: "Preview" }));
});

test("of two servers with no name, the first can be named and imported", async (t) => {
  const { home, ui } = await openWithWiki(t);
  await ui.fill("Config to import", "npx -y first-mcp\nnpx -y second-mcp");
  await ui.sees("A server above has no name either");
  await ui.fill("Name this server", "first");
  await ui.press("Import 1 server");
  await ui.sees("Imported 1 server");
  assert.deepEqual(savedServers(home).first.args, ["-y", "first-mcp"]);
});

test("a file that is dropped on the editor is not mixed into pasted text", async (t) => {
  const { page, ui } = await openWithWiki(t);
  await ui.fill("Config to import", "npx -y pasted-mcp");
  const dataTransfer = await page.evaluateHandle(() => {
    const dragged = new DataTransfer();
    dragged.items.add(new File(["npx -y filed-mcp"], "line.txt"));
    return dragged;
  });
  await page.getByLabel("Config to import").dispatchEvent("drop", { dataTransfer });
  await ui.press("Keep my text");
  await ui.sees("pasted-mcp", page.getByRole("region", { name: "Preview" }));
  assert.equal(await ui.valueOf("Config to import"), "npx -y pasted-mcp");
});
