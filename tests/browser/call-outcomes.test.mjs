// What Activity, the live feed and Messages say of calls, and how calls are found and exported.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { rowsOfCsv } from "../activity/recorded.mjs";
import { until } from "../rig/index.mjs";
import { paneOf, rowsOf, untilRows } from "./activity.mjs";
import { audit } from "./audit.mjs";
import { openAlpha, openUi } from "./page.mjs";

test("the feed and Activity have every call under the word for how it ended, and no text for the model", async (t) => {
  const rules = { on_tool_change: "hold", ask_tools: ["reflect"] };
  const serversOf = (home) => ({
    alpha: home.scripted("alpha", rules),
    fragile: home.scripted("fragile"),
    hidden: home.scripted("hidden"),
  });
  const { home, hub, servers, page, ui } = await openUi(t, serversOf, { start: ["alpha"] });
  await home.ok("profile", "create", "work");
  await home.ok("profile", "add", "work", "alpha");
  await home.ok("profile", "add", "work", "fragile");
  await home.ok("profile", "assign", "work", "cursor");
  const client = await hub.client({ name: "cursor" });

  await client.call("alpha__grow");
  await client.call("alpha__fail");
  await assert.rejects(client.call("alpha__refuse"), { code: -32050 });
  await client.call("alpha__sprout");
  await assert.rejects(client.call("hidden__echo"), /Unknown tool/);
  await Promise.all([client.call("alpha__reflect"), ui.press("Deny")]);
  const waiting = client.beginCall("alpha__wait");
  await servers.alpha.untilCalled("wait");
  await waiting.cancel();
  await servers.alpha.untilCancelled();
  await client.call("fragile__crash");

  const feed = page.getByRole("log", { name: "Events" });
  await ui.sees("crash failed", feed);
  assert.deepEqual((await feed.innerText()).match(/\w+ \w+(?=, for Cursor)/g), [
    "grow finished",
    "fail failed",
    "refuse rejected",
    "sprout held",
    "echo refused",
    "reflect denied",
    "wait cancelled",
    "crash failed",
  ]);

  await ui.go("activity");
  await untilRows(page, 8);
  const outcomes = async () => (await rowsOf(page).locator(".badge").allInnerTexts()).reverse();
  const failures = ["error", "rejected", "held", "refused", "denied", "cancelled", "failed"];
  assert.deepEqual(await outcomes(), ["ok", ...failures]);
  for (const [tool, reason, remedy] of [
    ["sprout", "you had not approved it", "Review"],
    ["echo", "was not allowed to use the server", "Go to Clients"],
    ["reflect", "You denied this call", "Run again"],
  ]) {
    await rowsOf(page).filter({ hasText: tool }).click();
    await ui.sees(reason, paneOf(page));
    await paneOf(page).getByRole("button", { name: remedy }).waitFor();
    assert.doesNotMatch(await paneOf(page).innerText(), /the user|patchbay \w|Unknown tool|do not try/);
    await audit(page, `the call of ${tool}`);
  }

  await page.getByLabel("Filter by outcome").selectOption("failed");
  await untilRows(page, 7);
  assert.deepEqual(await outcomes(), failures);
  await page.getByLabel("Filter by outcome").selectOption("refused");
  await untilRows(page, 1);
});

test("a search finds what a person would type, and Export saves just those calls", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const client = await hub.client();
  const written = String.raw`{"to":"Frau M\u00fcller","id":12345678901234567890,"password":"hunter2"}`;
  const rewrite = (text) => text.replace("{}", () => written);
  await client.request("tools/call", { name: "alpha__fail", arguments: {} }, { rewrite });
  await client.call("alpha__echo", { text: "the yearly report" });
  await ui.go("activity");

  for (const [text, shown] of [
    ["alpha__echo", "yearly"],
    ["Müller", "Frau Müller"],
    ["report yearly", "yearly"],
    ["müller frau", "Frau Müller"],
  ]) {
    await ui.fill("Search calls", text);
    await until(`the one call with ${text}`, async () => {
      const rows = await rowsOf(page).allInnerTexts();
      return rows.length === 1 && rows[0].includes(shown);
    });
  }

  const exported = async (format) => {
    await ui.press("Export");
    await ui.press(format, ui.dialog);
    await audit(page, "the export");
    const [file] = await Promise.all([page.waitForEvent("download"), ui.press("Export", ui.dialog)]);
    await ui.dialog.waitFor({ state: "detached" });
    return readFileSync(await file.path(), "utf8");
  };
  const masked = written.replace("hunter2", "••••");
  assert.deepEqual(
    rowsOfCsv(await exported("CSV")).map((row) => [row.tool, row.arguments]),
    [["fail", masked]],
  );
  const [line, ...rest] = (await exported("JSON Lines")).split("\n");
  assert.ok(line.includes(`"arguments":${masked}`), line);
  assert.deepEqual(rest, [""]);
});

test("Messages has the call that was just made, and shows all of a long one", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "echo", { text: `${"words ".repeat(3000)}the very end` });
  await ui.go("servers", "alpha", "logs");
  await ui.press("Messages");
  const messages = page.getByRole("log", { name: "Messages" });
  await ui.sees("tools/call", messages);
  assert.doesNotMatch(await messages.innerText(), /the very end/);
  await messages.getByRole("button", { name: "Show all" }).last().click();
  await ui.sees("the very end", ui.dialog);
  await audit(page, "a whole message");
});
