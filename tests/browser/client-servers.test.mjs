// The ticks that say which servers a client has: what they take away comes back as it was.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { entriesIn } from "../clients/desk.mjs";
import { until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

const twoServers = (home) => ({ alpha: home.scripted("alpha"), beta: home.scripted("beta") });

function untilGone(client, tool) {
  return until(`${tool} to go`, async () => !(await client.names()).includes(tool));
}

/** Opens the Clients page with the client `bot`, whose profile `work` has both servers but not alpha's `crash`. */
async function openWithProfile(t) {
  const opened = await openUi(t, twoServers);
  const { home, hub, ui } = opened;
  await home.ok("profile", "create", "work", "beta");
  await home.ok("profile", "add", "work", "alpha", "--except", "crash");
  const bot = await hub.client({ token: await hub.token("bot", { profile: "work" }) });
  await bot.untilListed("alpha__echo");
  await ui.go("clients");
  return { ...opened, bot };
}

test("a server that is unticked and ticked in a profile keeps its hidden tools hidden", async (t) => {
  const { page, ui, bot } = await openWithProfile(t);
  await ui.press("Edit the profile work");
  await ui.dialog.getByLabel("alpha").uncheck();
  await untilGone(bot, "alpha__echo");
  await ui.dialog.getByLabel("alpha").check();
  await bot.untilListed("alpha__echo");
  assert.ok(!(await bot.names()).includes("alpha__crash"));
  await audit(page, "a profile");
});

test("a server that is unticked in the grid and ticked in the profile keeps its hidden tools hidden", async (t) => {
  const { page, ui, bot } = await openWithProfile(t);
  await page.getByLabel("alpha in bot").click();
  await untilGone(bot, "alpha__echo");
  await ui.press("Edit the profile work");
  await ui.dialog.getByLabel("alpha").check();
  await bot.untilListed("alpha__echo");
  assert.ok(!(await bot.names()).includes("alpha__crash"));
});

test("an untick asks before it gives a client a profile, later servers still reach it, and a tick ends it", async (t) => {
  const { home, hub, page, ui } = await openUi(t, twoServers);
  const bot = await hub.client({ name: "bot" });
  await ui.go("clients");
  await page.getByLabel("alpha in bot").click();
  await ui.sees("gets a new profile", ui.dialog);
  await audit(page, "the question");
  await ui.press("Cancel", ui.dialog);
  assert.deepEqual(await hub.api("list_profiles"), []);

  await page.getByLabel("alpha in bot", { exact: true }).and(page.locator(":checked")).click();
  await ui.press("Hide alpha", ui.dialog);
  await untilGone(bot, "alpha__echo");
  const { command, args } = home.scripted("later").entry;
  await home.ok("add", "later", "--", command, ...args);
  await bot.untilListed("later__echo");

  await page.getByLabel("alpha in bot").click();
  await bot.untilListed("alpha__echo");
  await until("the profile to go", async () => (await hub.api("list_profiles")).length === 0);
});

test("an untick shows what leaves a linked client's file, and Undo puts it back with the client's settings", async (t) => {
  let file;
  const { home, page, ui } = await openUi(t, (home) => {
    const mine = { ...home.scripted("alpha").entry, autoApprove: ["echo"], disabledTools: ["crash"], timeout: 90 };
    file = home.write(".kiro/settings/mcp.json", { mcpServers: { mine } });
    return {};
  });
  const entries = () => entriesIn(readFileSync(file, "utf8"));
  await home.ok("link", "kiro");
  const linked = entries();
  await ui.go("clients");
  await page.getByLabel("mine in Kiro").click();
  await ui.sees("autoApprove", ui.dialog);
  assert.match(await ui.dialog.textContent(), /The file now.*Afterwards/);
  assert.doesNotMatch(await ui.dialog.textContent(), /@@/);
  assert.deepEqual(entries(), linked);
  await audit(page, "the preview of an untick");
  await ui.press("Remove mine from Kiro", ui.dialog);
  await until("the server to leave the file", () => !entries().mine);
  await ui.press("Undo");
  await until("the server to come back", () => entries().mine);
  assert.deepEqual(entries(), linked);

  const tick = page.getByRole("checkbox", { name: "mine in Kiro" });
  await tick.and(page.locator(":checked")).click();
  await ui.press("Remove mine from Kiro", ui.dialog);
  await tick.and(page.locator(":not(:checked)")).click();
  await ui.sees("Kiro has mine");
  assert.deepEqual(entries(), linked);
});

test("an untick asks before a client leaves a profile that it shares, and Undo brings it back to that", async (t) => {
  const { hub, page, ui, bot } = await openWithProfile(t);
  await hub.token("other", { profile: "work" });
  await page.getByLabel("beta in other").waitFor();
  await page.getByLabel("beta in bot").click();
  await ui.sees("It no longer follows", ui.dialog);
  await ui.press("Hide beta", ui.dialog);
  await untilGone(bot, "beta__echo");
  await ui.press("Undo");
  await until("the copy to go", async () => (await hub.api("list_profiles")).length === 1);
  assert.deepEqual((await hub.api("list_profiles"))[0].clients, ["bot", "other"]);
  await bot.untilListed("beta__echo");
});

test("a profile gets the servers that are added later once that is ticked", async (t) => {
  const { home, hub, ui, bot } = await openWithProfile(t);
  await ui.press("Edit the profile work");
  await ui.dialog.getByLabel("beta").uncheck();
  await ui.dialog.getByLabel("Servers that you add later").check();
  await until("the tick to be saved", async () => (await hub.api("list_profiles"))[0].other_servers);
  const { command, args } = home.scripted("later").entry;
  await home.ok("add", "later", "--", command, ...args);
  await bot.untilListed("later__echo");
  assert.ok(!(await bot.names()).includes("beta__echo"));
});

test("a server that a client still asks for after its removal can be taken out of the client's file", async (t) => {
  let file;
  const { home, ui } = await openUi(t, (home) => {
    file = home.write(".cursor/mcp.json", { mcpServers: { gone: { command: "gone" }, kept: { command: "kept" } } });
    return {};
  });
  await home.ok("link", "cursor");
  await home.ok("remove", "gone");
  await ui.go("clients");
  await ui.press("Remove it from Cursor");
  await ui.press("Remove gone from Cursor", ui.dialog);
  await ui.sees("Cursor no longer has gone");
  assert.deepEqual(Object.keys(entriesIn(readFileSync(file, "utf8"))), ["kept"]);
});

test("the grid marks the server that a client runs without Patchbay, and not another of the same name", async (t) => {
  const { page, ui } = await openUi(t, (home) => {
    home.write(".cursor/mcp.json", { mcpServers: { memory: { command: "cursors-memory" } } });
    return { memory: { command: "other-memory" }, "memory-cursor": { command: "cursors-memory" } };
  });
  await ui.go("clients");
  const ticks = page.getByRole("region", { name: "Who has what" }).getByRole("checkbox");
  await ticks.first().waitFor();
  assert.deepEqual(await ticks.evaluateAll((all) => all.map((tick) => tick.ariaLabel)), ["memory in Cursor"]);
  await ui.press("memory-cursor is not linked in Cursor");
  await ui.sees("memory-cursor", ui.dialog);
});

test("a client whose only other server is switched off is fully linked", async (t) => {
  const { home, page, ui } = await openUi(t, (home) => {
    const off = { command: "off", disabled: true };
    home.write(".kiro/settings/mcp.json", { mcpServers: { alpha: home.scripted("alpha").entry, off } });
    return {};
  });
  await home.ok("link", "kiro");
  await ui.go("clients");
  const list = page.getByRole("region", { name: "On this computer" });
  await list.getByRole("button", { name: "Unlink Kiro" }).waitFor();
  assert.doesNotMatch(await list.textContent(), /not linked/);
  assert.equal(await list.getByRole("button", { name: /^Link/ }).count(), 0);
  await ui.sees("it is switched off in the client", list);
});

test("a second click on Link does not link the next client unseen", async (t) => {
  let second;
  const { page, ui } = await openUi(t, (home) => {
    home.write(".cursor/mcp.json", { mcpServers: { one: { command: "one" } } });
    second = home.write(".kiro/settings/mcp.json", { mcpServers: { two: { command: "two" } } });
    return {};
  });
  await ui.sees(/then reaches its servers through Patchbay.*Unlink puts/);
  await ui.press("Link 2 clients");
  await ui.dialog.getByRole("button", { name: "Link Cursor", disabled: false }).waitFor();
  // Long timers no longer fire, so the next button never has the time to settle.
  await page.evaluate(() => {
    const setTimer = window.setTimeout;
    window.setTimeout = (run, ms) => (ms >= 500 ? 0 : setTimer(run, ms));
  });
  await ui.press("Link Cursor", ui.dialog);
  await ui.sees('"two"', ui.dialog);
  assert.ok(await ui.dialog.getByRole("button", { name: "Link Kiro" }).isDisabled());
  assert.doesNotMatch(readFileSync(second, "utf8"), /connect/);
});

test("a deleted profile comes back with Undo, with its client and its hidden tools", async (t) => {
  const { ui, bot } = await openWithProfile(t);
  await ui.press("Delete the profile work");
  await ui.press("Delete", ui.dialog);
  await bot.untilListed("alpha__crash");
  await ui.press("Undo");
  await untilGone(bot, "alpha__crash");
  assert.ok((await bot.names()).includes("alpha__echo"));
});

for (const keepsHidden of [true, false]) {
  test(`linking again ${keepsHidden ? "can leave out" : "says that it adds"} a server that the profile hides`, async (t) => {
    const { home, hub, page, ui } = await openUi(t, twoServers);
    const { alpha, beta } = JSON.parse(home.saved).mcpServers;
    home.write(".cursor/mcp.json", { mcpServers: { alpha, beta } });
    await home.ok("profile", "create", "work", "alpha");
    await home.ok("profile", "assign", "work", "cursor");
    await ui.go("clients");
    await ui.press("Link Cursor");
    const addition = ui.dialog.getByText("no longer hides");
    await addition.waitFor();
    if (keepsHidden) {
      await ui.dialog.getByLabel("Keep beta hidden from Cursor").check();
      await addition.waitFor({ state: "hidden" });
      await audit(page, "linking with a profile");
    }
    await ui.press("Link Cursor", ui.dialog);
    await ui.sees("Cursor is linked");
    const [work] = await hub.api("list_profiles", {});
    assert.deepEqual(Object.keys(work.servers), keepsHidden ? ["alpha"] : ["alpha", "beta"]);
  });
}
