// Getting around by keyboard alone, without long runs of Tab and without losing the focus.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { paneOf, untilRows } from "./activity.mjs";
import { hasFocus } from "./calling.mjs";
import { openAlpha, openUi } from "./page.mjs";

function hasFocusWithin(locator) {
  return until(`the focus within ${locator}`, () => locator.evaluate((element) => element.matches(":focus-within")));
}

test("F6 goes from part to part, also out of a field, and Enter in the sidebar goes into the page", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  await page.getByLabel("text", { exact: true }).focus();
  await page.keyboard.press("F6");
  await hasFocus(ui.result);
  await page.keyboard.press("Shift+F6");
  await page.keyboard.press("Shift+F6");
  await hasFocus(page.getByRole("listbox", { name: "tools" }));

  await page.getByRole("link", { name: "Preferences" }).press("Enter");
  await page.getByRole("heading", { name: "Preferences" }).waitFor();
  await page.keyboard.press("Tab");
  await hasFocusWithin(page.getByRole("main"));
});

test("the down arrow goes from Activity's search to the first call that matches", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  for (const text of ["apple one", "apple two", "pear"]) await hub.text("alpha", "echo", { text });
  await ui.go("activity");
  await untilRows(page, 3);
  await page.getByLabel("Search calls").pressSequentially("apple");
  await page.keyboard.press("ArrowDown");
  await ui.sees("apple two", paneOf(page));
  await page.keyboard.press("ArrowDown");
  await ui.sees("apple one", paneOf(page));
});

test("the grid is one stop for Tab, and the arrows move in it without ticking", async (t) => {
  const { hub, page, ui } = await openUi(t, (home) => ({ alpha: home.scripted("alpha"), beta: home.scripted("beta") }));
  for (const client of ["ant", "bee"]) await hub.token(client);
  await ui.go("clients");
  await page.getByLabel("alpha in ant").focus();
  const steps = {
    ArrowRight: "alpha in bee",
    ArrowDown: "beta in bee",
    ArrowLeft: "beta in ant",
    ArrowUp: "alpha in ant",
  };
  for (const [key, cell] of Object.entries(steps)) {
    await page.keyboard.press(key);
    await hasFocus(page.getByLabel(cell));
  }
  await page.keyboard.press("Tab");
  await hasFocus(page.getByRole("button", { name: "New profile" }));
  assert.equal(await page.getByRole("checkbox", { checked: true }).count(), 4);
});

test("the focus stays nearby when its button goes away, at once or behind a dialog", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await hub.token("bot");
  await ui.go("clients");
  await page.getByRole("button", { name: "Revoke the access token of bot" }).press("Enter");
  await ui.dialog.getByRole("button", { name: "Revoke" }).press("Enter");
  await ui.sees("No access tokens yet");
  await hasFocusWithin(page.getByRole("region", { name: "Access tokens" }));

  await ui.go("servers", "alpha", "settings");
  await ui.fill("Folder", "/nowhere");
  await page.getByRole("button", { name: "Discard" }).press("Space");
  await ui.sees("Discarded your changes");
  await hasFocusWithin(page.getByRole("main"));
});

test("a server is renamed from the palette, on any page", async (t) => {
  const { hub, page } = await openAlpha(t);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("rename");
  await page.getByRole("option", { name: "Rename alpha" }).waitFor();
  await page.keyboard.press("Enter");
  await hasFocus(page.getByLabel("Name", { exact: true }));
  await page.keyboard.type("omega");
  await page.keyboard.press("Control+s");
  await until("the new name", () => hub.server("omega"));
});
