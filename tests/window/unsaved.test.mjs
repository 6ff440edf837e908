// Unsaved work in the real window: the editor, and the question before leaving.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Key } from "selenium-webdriver";
import { scratchHome, until } from "../rig/index.mjs";
import { startDesktop } from "./desktop.mjs";

async function withUnsavedSettings(t) {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const desktop = await startDesktop(home);
  const window = await desktop.drive();
  await window.click("alpha");
  await window.click("Settings");
  await window.type("Call timeout", "77");
  await window.sees("main", "Unsaved changes");
  return { home, desktop, window };
}

test("closing the window with unsaved settings asks first", async (t) => {
  const { desktop, window } = await withUnsavedSettings(t);
  await desktop.pressClose();
  await window.sees("dialog", "alpha");
  await window.click("Keep editing");
  assert.equal(await desktop.windowCount(), 1);

  await desktop.pressClose();
  await window.clickToLeave("Discard and close");
  await desktop.untilWindows(0);
  await desktop.tray.item("○ alpha: idle");
});

test("Quit in the tray asks first if there are unsaved settings", async (t) => {
  const { home, desktop, window } = await withUnsavedSettings(t);
  await desktop.tray.click("Quit");
  await window.sees("dialog", "would be lost");
  await window.clickToLeave("Quit");
  await until("the hub to end", () => !home.portFile);
});

test("a broken file of servers shows in the tray, and the editor that fixes it has its styles", async (t) => {
  const home = scratchHome(t);
  home.write("state/servers.json", '{"mcpServers": {"mine": {"command": "x"}}}x');
  const desktop = await startDesktop(home);
  const window = await desktop.drive();
  await desktop.tray.click("▲ Your file of servers has a mistake…");
  await window.click("Edit the file");
  await window.type("The file of servers", Key.END + Key.BACK_SPACE);
  // CodeMirror's own rules give this display, and the content security policy must let them in.
  const display = "return getComputedStyle(document.querySelector('.cm-scroller')).display";
  assert.equal(await window.driver.executeScript(display), "flex");
  await window.click("Save");
  await desktop.tray.item("○ mine: idle");
});

test("Ctrl+Z undoes typing in a field", async (t) => {
  const { window } = await withUnsavedSettings(t);
  await window.type("Call timeout", Key.chord(Key.CONTROL, "z"));
  const isUnsaved = "return document.querySelector('main').textContent.includes('Unsaved changes')";
  await until("the draft to go", async () => !(await window.driver.executeScript(isUnsaved)));
});

test("a key that is typed at the question before discarding does not reach the editor behind it", async (t) => {
  const window = await (await startDesktop(scratchHome(t))).drive();
  const press = (keys) => window.driver.actions().sendKeys(keys).perform();
  await window.click("Import servers");
  await window.type("Config to import", "abc");
  await window.sees("dialog", "This is not a config");
  const dialogCount = () => window.driver.executeScript("return document.querySelectorAll('dialog').length");
  // An Escape right after typing only ends the editor's search for completions.
  await until("the question", async () => {
    if ((await dialogCount()) === 2) return true;
    await press(Key.ESCAPE);
    return (await dialogCount()) === 2;
  });
  await press("x");
  await press(Key.ENTER);
  await until("the question to close", async () => (await dialogCount()) === 1);
  await press("d");
  await window.sees(".cm-content", "abcd");
});
