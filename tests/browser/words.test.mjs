// One thing has one name on every page.

import assert from "node:assert/strict";
import { test } from "node:test";
import { rowsOf } from "./activity.mjs";
import { openUi } from "./page.mjs";

function withCursor(home) {
  home.write(".cursor/mcp.json", { mcpServers: { wiki: { command: "wiki-mcp" } } });
  return {};
}

test("a known client goes by the name that its makers give it", async (t) => {
  const serversOf = (home) => ({ alpha: home.scripted("alpha", { ask_tools: ["echo"] }) });
  const { home, hub, page, ui } = await openUi(t, serversOf, { start: ["alpha"] });
  await home.ok("profile", "create", "work", "alpha");
  const cursor = await hub.client({ token: await hub.token("cursor", { profile: "work" }) });
  const call = cursor.call("alpha__echo", { text: "hi" });
  await ui.sees("Cursor wants to call", ui.dialog);
  await ui.press("Allow once");
  await call;
  await ui.sees("echo finished, for Cursor");

  const views = {
    dashboard: page.getByText("echo finished"),
    activity: rowsOf(page),
    clients: page.getByText("Connected now"),
  };
  for (const [view, content] of Object.entries(views)) {
    await ui.go(view);
    await content.first().waitFor();
    const text = await page.getByRole("main").innerText();
    assert.match(text, /Cursor/);
    assert.doesNotMatch(text, /cursor/, view);
  }
});

test("what a service gave the user is called a key wherever it is entered or listed", async (t) => {
  const wiki = { url: "http://127.0.0.1:1/mcp", disabled: true, headers: { Authorization: "Bearer <YOUR_TOKEN>" } };
  const { page, ui } = await openUi(t, () => ({ wiki }));
  await ui.go("servers", "wiki", "settings");
  await page.getByLabel("Key", { exact: true }).waitFor();
  await ui.press("Change key");
  await ui.fill("Key for the Authorization header", "sesame-1234");
  await ui.press("Save", ui.dialog);
  await ui.dialog.waitFor({ state: "hidden" });
  await ui.go("preferences");
  await ui.sees("Used by wiki", page.getByRole("region", { name: "Stored keys" }));
});

test("the first screen says what linking does, above the button that offers it", async (t) => {
  const { page } = await openUi(t, withCursor);
  const offer = page.getByRole("region", { name: "Found in your clients" });
  await offer.getByRole("button", { name: "Link 1 client" }).waitFor();
  assert.match(await offer.innerText(), /edits the client's config file[^]*Unlink puts the file back[^]*Link 1 client/);
});

test("no page has the words that newcomers did not understand", async (t) => {
  const puzzling =
    /\b(of its own|only import|merged?|as it is now|frames|record tools|gap|its own sessions|fresh copy|in place of all)\b|^tokens$/im;
  const serversOf = (home) => ({ ...withCursor(home), alpha: home.scripted("alpha") });
  const { page, ui } = await openUi(t, serversOf, { start: ["alpha"] });
  const views = {
    "servers/alpha/logs": "Logs",
    "servers/alpha/tests": "No suite yet",
    "servers/alpha/settings": "Call timeout",
    activity: "No calls yet",
    preferences: "Remember",
    "clients/cursor": "Search mode",
    clients: "On this computer",
  };
  const found = [];
  const look = async () => found.push(puzzling.exec(await page.locator("body").innerText())?.[0]);
  for (const [route, text] of Object.entries(views)) {
    await ui.go(...route.split("/"));
    await ui.sees(text, page.getByRole("main"));
    await look();
  }
  await ui.press("Link Cursor");
  await ui.sees("wiki-mcp", ui.dialog);
  await look();
  assert.deepEqual(found.filter(Boolean), []);
});
