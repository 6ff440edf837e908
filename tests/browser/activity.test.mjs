// The Activity view, approvals, changed tools and raw messages.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { errorTextOf, TESTS, until } from "../rig/index.mjs";
import { paneOf, rowsOf, untilRows } from "./activity.mjs";
import { audit } from "./audit.mjs";
import { openAlpha, openUi } from "./page.mjs";

const TAG = '<b class="planted">bold</b>';
const MARKUP = `${TAG} <script>planted=1</script><img class=planted src=/planted onerror=planted=1> \x1b[2J \u{e0041}`;

const ROW_HEIGHT = 28;

test("calls appear as they happen, and can be filtered, searched and cleared", async (t) => {
  const { home, hub, page, ui } = await openUi(t, (home) => ({
    alpha: home.scripted("alpha"),
    beta: home.scripted("beta"),
  }));
  await page.keyboard.press("a");
  await ui.sees("No calls yet");
  const cursor = await hub.client({ name: "cursor" });
  const zed = await hub.client({ name: "zed" });
  await cursor.call("alpha__echo", { text: "a needle" });
  await cursor.call("beta__fail");
  await zed.call("beta__echo", { text: "hay" });
  await untilRows(page, 3);
  assert.match(await rowsOf(page).first().innerText(), /Zed\s+beta \/ echo/);

  for (const [key, value, count] of [
    ["client", "cursor", 2],
    ["server", "alpha", 1],
    ["tool", "echo", 2],
    ["outcome", "error", 1],
  ]) {
    await page.getByLabel(`Filter by ${key}`).selectOption(value);
    await untilRows(page, count);
    await page.getByLabel(`Filter by ${key}`).selectOption("");
    await untilRows(page, 3);
  }
  await ui.fill("Search calls", "NEEDLE");
  await untilRows(page, 1);
  await ui.go("dashboard");
  await ui.sees("Live feed");
  await ui.go("activity");
  assert.equal(await page.getByLabel("Search calls").inputValue(), "NEEDLE");
  await untilRows(page, 1);
  await ui.fill("Search calls", "nothing like it");
  await ui.press("Show all calls");
  await untilRows(page, 3);

  await home.ok("activity", "--clear", "--server", "beta");
  await untilRows(page, 1);
  await ui.go("servers", "alpha", "activity");
  await page.getByRole("figure", { name: "Calls 1" }).waitFor();
  await ui.go("activity");
  await ui.press("Clear");
  await ui.press("Clear", ui.dialog);
  await ui.sees("No calls yet");
});

test("a call with a masked secret runs again only once the secret is typed in", async (t) => {
  const { hub, servers, page, ui } = await openAlpha(t);
  await (await hub.client()).call("alpha__echo", { password: "hunter2" });
  await ui.go("activity");
  await untilRows(page, 1);
  await rowsOf(page).first().click();
  await ui.sees("keys masked", paneOf(page));
  await page.keyboard.press("Control+Enter");
  await ui.press("Edit and run");
  await ui.sees("Type it in place of ••••", ui.dialog);
  await page.keyboard.press("Control+Enter");
  await ui.fill("Arguments as JSON", '{"password": "typed-again"}');
  await ui.press("Run", ui.dialog);
  await servers.alpha.untilCalled("echo", 2);
  const sent = servers.alpha.calls("echo").map(({ params }) => params.arguments.password);
  assert.deepEqual(sent, ["hunter2", "typed-again"]);
});

test("a call is run again after a confirmation, edited, compared and copied, from the keyboard", async (t) => {
  const { hub, servers, page, ui } = await openAlpha(t, { permissions: ["clipboard-read", "clipboard-write"] });
  await (await hub.client()).call("alpha__echo", { text: "one\ntwo" });
  await ui.go("activity");
  await untilRows(page, 1);
  await page.getByRole("listbox", { name: "Calls" }).press("ArrowDown");
  await ui.sees("by client", paneOf(page));

  await page.keyboard.press("Control+Enter");
  await ui.sees("not marked read-only", ui.dialog);
  assert.equal(servers.alpha.calls("echo").length, 1);
  await ui.press("Run", ui.dialog);
  await ui.press("Difference");
  await ui.sees("The two results are the same.");

  await page.keyboard.press("e");
  await ui.fill("Arguments as JSON", '{"text": "one\\n2"}');
  await ui.press("Run", ui.dialog);
  await ui.press("Difference");
  await ui.sees('"two"', page.locator(".cm-deletedLine"));
  await ui.sees('"2"', page.locator(".cm-changedLine"));

  assert.equal(await page.getByRole("button", { name: "Copy as a command" }).isDisabled(), true);
  await ui.press("Recorded");
  await ui.press("Copy as a command");
  await ui.sees("Copied the");
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^patchbay call alpha echo --args .*one/);
});

test("of 100,000 calls only those in view are drawn, and the list holds still while it is read", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "echo", { text: "the very first" });
  await home.ok("activity");
  // This copies the one recorded call straight into the database, since 100,000 real calls would take too long.
  const copies = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
    INSERT INTO calls SELECT i, ts, outcome, marks, i, 9, 9, client, server, tool, '{"n":' || i || '}', '{}' FROM n, calls`;
  const fill = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])";
  assert.equal(
    (await home.run("python3", ["-c", fill, join(home.state, "activity.db"), copies]).finished()).stderr,
    "",
  );

  await ui.go("activity");
  const list = page.getByRole("listbox", { name: "Calls" });
  await ui.sees('{"n":100000}', list);
  const scrollTo = (top) => list.evaluate((element, top) => element.scrollTo({ top }), top);
  await until("2,000 calls to be loaded", async () => {
    const height = await list.evaluate((element) => element.scrollHeight);
    await scrollTo(height);
    return height > ROW_HEIGHT * 2000;
  });
  assert.ok((await rowsOf(page).count()) < 100);
  await scrollTo(ROW_HEIGHT * 1000);
  await ui.sees('{"n":99000}', list);

  await hub.text("alpha", "echo", { text: "the very last" });
  await page.getByRole("button", { name: "Latest" }).waitFor();
  await ui.sees('{"n":99000}', list);
  await ui.press("Latest");
  await ui.sees("the very last", list);
  await ui.fill("Search calls", "the very");
  await untilRows(page, 2);
});

test("the limits of the record and a server's rules are set in the window", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  await ui.go("preferences");
  await ui.fill("Keep calls for", "30");
  await page.keyboard.press("Enter");
  await until("the new limit", async () => (await hub.api("get_retention")).max_days === 30);

  await ui.go("servers", "alpha", "settings");
  await page.getByLabel("Keep in Activity", { exact: true }).selectOption("metadata");
  await page.getByLabel("When a tool changes").selectOption("hold");
  await page.getByLabel("Ask before every call").check();
  await page.getByLabel("Ask before echo").uncheck();
  await ui.press("Save");
  await until("the saved entry", () => home.saved.includes("ask_tools"));
  const { record, on_tool_change, ask_tools } = JSON.parse(home.saved).mcpServers.alpha;
  assert.deepEqual([record, on_tool_change, ask_tools], ["metadata", "hold", ["*", "!echo"]]);
});

for (const colorScheme of ["light", "dark"]) {
  test(`in calls, approvals, changes and frames, markup stays text and axe finds nothing serious, in ${colorScheme}`, async (t) => {
    const entry = (text) => ({
      command: process.execPath,
      args: [join(TESTS, "browser/markup-server.mjs"), text],
      ask_tools: ["*"],
      on_tool_change: "hold",
    });
    const options = { colorScheme, viewport: { width: 900, height: 600 }, reducedMotion: "reduce", start: ["alpha"] };
    const { home, hub, page, ui } = await openUi(t, () => ({ alpha: entry("at first") }), options);
    const check = async (view, within, text = "bold</b>") => {
      await ui.sees(text, within);
      assert.equal(await page.locator(".planted, main img, dialog img, body script").count(), 0);
      assert.equal(await page.evaluate(() => window.planted), undefined);
      await audit(page, view);
    };
    // A damaged record puts a gap into the list of calls, so that such a row is checked too.
    writeFileSync(join(home.state, "activity.db"), "damaged ".repeat(1000));

    await hub.api("change_server", { name: "alpha", set: entry(MARKUP) });
    await hub.api("restart_server", { name: "alpha" });
    await check("the dashboard", page, "2 tools changed; 1 held");
    await ui.go("servers", "alpha", "logs");
    await ui.press("Review");
    await check("the changes", ui.dialog);
    await ui.sees("\\u{e0041}", ui.dialog.locator(".difference"));
    await ui.press("Approve all 2");
    await ui.dialog.waitFor({ state: "detached" });

    await ui.press("Messages");
    const client = await hub.client({ path: "/mcp/alpha" });
    const denied = client.call(MARKUP, { [MARKUP]: MARKUP });
    await check("an approval", ui.dialog);
    await ui.press("Deny");
    assert.match(errorTextOf(await denied), /did not allow/);
    await Promise.all([client.call(MARKUP, { text: MARKUP }), ui.press("Allow once")]);
    await check("the frames", page.getByRole("log", { name: "Messages" }));

    await ui.go("servers", "alpha", "activity");
    await ui.sees("Some calls missing here");
    await check("a server's calls", rowsOf(page));
    await rowsOf(page).nth(1).click();
    await ui.sees("You denied this call", paneOf(page));
    await check("a denied call", paneOf(page));
    await rowsOf(page).first().click();
    await ui.press("Save as a test");
    await check("a call to save", ui.dialog);
    await ui.press("Cancel", ui.dialog);
    await ui.press("Edit and run");
    await check("editing a call", ui.dialog);
  });
}
