// Who may connect: access tokens, clients that are set up by hand, and the list of those that are connected.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launch } from "../clients/desk.mjs";
import { until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openAlpha } from "./page.mjs";

/** Opens the Clients page, in a home with the profiles `work` and `play`. */
async function openWithProfiles(t) {
  const opened = await openAlpha(t);
  for (const name of ["work", "play"]) await opened.hub.api("create_profile", { name, servers: ["alpha"] });
  await opened.ui.go("clients");
  const rightsOf = async (client) => (await opened.hub.api("list_clients")).rights[client];
  return { ...opened, rightsOf };
}

async function startToken({ page, ui }, client) {
  await page.getByRole("button", { name: /^New .*token$/ }).click();
  await ui.dialog.getByRole("textbox").fill(client);
}

test("a new access token does not take over the search mode and profile of a revoked one", async (t) => {
  const opened = await openWithProfiles(t);
  const { hub, page, ui, rightsOf } = opened;
  await hub.token("bot", { search: true, profile: "work" });
  await hub.api("revoke_token", { name: "bot" });
  await page.getByRole("region", { name: "Other clients" }).waitFor();

  await startToken(opened, "bot");
  await ui.sees("bot had the profile work", ui.dialog);
  await audit(page, "a new access token");
  await ui.press("Create");
  await ui.press("Give every server");
  await ui.sees(/^pb_/, ui.dialog);
  assert.deepEqual(await rightsOf("bot"), { events: false, search: false, profile: null });
});

test("an access token that replaces another starts from its settings, and gets those that are shown", async (t) => {
  const opened = await openWithProfiles(t);
  const { hub, ui, rightsOf } = opened;
  await hub.token("bot", { search: true, profile: "work" });
  await startToken(opened, "bot");
  await ui.dialog.getByRole("switch", { name: "Search mode", checked: true }).click();
  await ui.press("Create");
  await ui.press("Replace");
  await ui.sees(/^pb_/, ui.dialog);
  assert.deepEqual(await rightsOf("bot"), { events: false, search: false, profile: "work" });
});

test("an access token that has not been copied is not lost by Escape or a second Enter", async (t) => {
  const opened = await openAlpha(t, { permissions: ["clipboard-write"] });
  const { page, ui } = opened;
  await ui.go("clients");
  await startToken(opened, "bot");
  await page.keyboard.press("Enter");
  await ui.sees(/^pb_/, ui.dialog);
  for (const key of ["Escape", "Enter"]) {
    await page.keyboard.press(key);
    await ui.press("Go back");
  }
  const copied = page.waitForFunction(() => document.querySelector("button[aria-label=Copied]") !== null);
  await Promise.all([copied, ui.press("Copy the access token")]);
  await ui.press("Done");
  await ui.dialog.waitFor({ state: "detached" });
});

test("an access token in use is replaced only after a question", async (t) => {
  const opened = await openAlpha(t);
  const { hub, page, ui } = opened;
  const bot = await hub.client({ name: "bot" });
  await ui.go("clients");
  await page.getByRole("button", { name: /^Revoke/ }).waitFor();
  await startToken(opened, "bot");
  await page.keyboard.press("Enter");
  await ui.press("Cancel", page.getByRole("dialog", { name: "Replace the access token of bot?" }));
  assert.equal(await bot.text("alpha__echo", { text: "still" }), "still");
});

test("a client whose access token was revoked can be removed, and then leaves the grid", async (t) => {
  const { hub, page, ui, rightsOf } = await openWithProfiles(t);
  await hub.token("bot", { profile: "work" });
  await page.getByRole("button", { name: /^Revoke/ }).click();
  await ui.press("Revoke", ui.dialog);
  await ui.sees("no access token", page.getByRole("region", { name: "Other clients" }));
  await ui.press("Remove bot");
  await ui.press("Remove", ui.dialog);
  await page.getByLabel("alpha in bot").waitFor({ state: "detached" });
  assert.equal(await rightsOf("bot"), undefined);
});

test("an arrow key in a list of profiles gives nobody a profile", async (t) => {
  const { home, hub, page, ui, rightsOf } = await openWithProfiles(t);
  await hub.token("bot", { profile: "work" });
  await home.cli("connect", "--client", "stray");
  await page.getByLabel("Profile for stray").press("ArrowDown");
  await ui.go("clients", "bot");
  await page.getByLabel("Profile", { exact: true }).press("ArrowUp");
  await page.getByLabel("Search mode").click();
  await until("search mode", async () => (await rightsOf("bot")).search);
  assert.equal((await rightsOf("bot")).profile, "work");
  assert.equal(await rightsOf("stray"), undefined);

  await ui.press("Apply");
  await until("no profile", async () => (await rightsOf("bot")).profile === null);
  await ui.press("Undo");
  await until("the old profile", async () => (await rightsOf("bot")).profile === "work");
});

test("a client that has hung up leaves Connected now, and is back with its next request", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const bot = await hub.client({ name: "bot" });
  await ui.go("clients");
  const row = page.getByRole("region", { name: "Connected now" }).getByRole("rowheader", { name: "bot" });
  await row.waitFor();
  bot.transport.drop();
  await row.waitFor({ state: "detached" });
  assert.equal(await bot.text("alpha__echo", { text: "back" }), "back");
  await row.waitFor();
});

test("the snippet for a client names it, and works once the name is allowed beside it", async (t) => {
  const { home, page, ui } = await openWithProfiles(t);
  const section = page.getByRole("region", { name: "Connect a client by hand" });
  const entry = async () => JSON.parse(await section.locator("pre").textContent()).mcpServers.patchbay;
  assert.ok((await entry()).args.includes("--client"));
  await section.getByLabel("Client name").fill('my "agent"');
  await ui.press('Allow my "agent"', section);
  await section.getByRole("button", { name: /^Allow/ }).waitFor({ state: "detached" });
  await launch(home, await entry());
  await ui.sees('my "agent"', page.getByRole("region", { name: "Connected now" }));
});

test("a profile that a client has and that is missing can be created where that is said", async (t) => {
  const { home, hub, servers, page, ui } = await openWithProfiles(t);
  await hub.token("bot", { profile: "work" });
  home.save(servers);
  await ui.sees("There is no profile");
  assert.doesNotMatch(await page.getByRole("main").textContent(), /patchbay profile/);
  await audit(page, "a missing profile");
  await ui.press("Create the profile work");
  await page.getByRole("dialog", { name: "Profile work" }).waitFor();
});

test("a profile that is chosen by mouse applies at once, and one that was not applied is not dropped silently", async (t) => {
  const { hub, page, ui, rightsOf } = await openWithProfiles(t);
  await hub.token("bot", { profile: "work" });
  const list = page.getByLabel("Profile", { exact: true });
  await ui.go("clients", "bot");
  await list.press("ArrowUp");
  await ui.sees("Not applied yet");
  await ui.go("clients");
  await ui.sees("you did not press Apply");

  await ui.go("clients", "bot");
  await list.dispatchEvent("pointerdown");
  await list.selectOption("");
  await until("no profile", async () => (await rightsOf("bot")).profile === null);
});

test("a client that is not linked is not said to be limited by its profile, or to have Patchbay's tools", async (t) => {
  const { home, page, ui } = await openWithProfiles(t);
  home.write(".cursor/mcp.json", { mcpServers: { own: { command: "own" } } });
  await home.ok("profile", "assign", "work", "cursor");
  await ui.go("dashboard");
  await ui.go("clients", "cursor");
  await ui.sees("It runs own by itself, so Patchbay neither sees nor limits its calls.");
  await ui.sees("Until then they do nothing", page.getByRole("region", { name: "Once it is linked" }));
  assert.equal(await page.getByRole("region", { name: "Tools" }).count(), 0);
  await audit(page, "a client that is not linked");

  await ui.press("Link Cursor");
  await ui.press("Link Cursor", ui.dialog);
  await page.getByRole("region", { name: "What it may use" }).waitFor();
});
