// Keys and clicks that the user did not mean.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAlpha } from "./page.mjs";

test("no letter or digit, typed with the focus outside a field, changes anything", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  const before = { pid: (await hub.server("alpha")).pid, file: home.saved };
  for (const letter of "abcdefghijklmnopqrstuvwxyz0123456789") {
    for (const key of [letter, `Shift+${letter.toUpperCase()}`]) {
      await ui.openTool("alpha", "echo");
      await page.getByRole("heading", { level: 1 }).click();
      await page.keyboard.press(key);
      await page.keyboard.press("Escape");
    }
  }
  await ui.run("echo", { text: "unharmed" });
  await ui.sees("unharmed", ui.result);
  assert.deepEqual({ pid: (await hub.server("alpha")).pid, file: home.saved }, before);
});

test("Stop all asks first, and a second Enter does not say yes", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await page.getByRole("button", { name: "Stop all" }).press("Enter");
  await ui.sees("Running calls are cut off", ui.dialog);
  await page.keyboard.press("Enter");
  await ui.dialog.waitFor({ state: "detached" });
  assert.equal((await hub.server("alpha")).state, "running");

  await ui.press("Stop all");
  await ui.press("Stop all", ui.dialog);
  await hub.untilState("alpha", "stopped");
  await ui.sees("Stopped: It stays stopped until you start it.");
});

test("an action that stopped applying while the palette was open is not run", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("Stop all");
  await page.getByRole("option", { name: "Stop all" }).waitFor();
  await hub.api("stop_server", { name: "alpha" });
  await ui.sees("0 of 1 running");
  await page.keyboard.press("Enter");
  await ui.sees("no longer applies");
});

test("a second Ctrl+Enter does not go through a closing dialog to the tool behind it", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.run("echo", { text: "once" });
  await ui.sees("once", ui.result);
  await ui.press("Save as a test");
  await ui.dialog.getByText("echo").first().waitFor();
  await ui.dialog.locator("[type=submit]:enabled").waitFor();
  // The page itself presses again as soon as the dialog has gone, however slow this computer is.
  const pressedAgain = page.evaluate(() => {
    const again = { key: "Enter", ctrlKey: true, bubbles: true, cancelable: true };
    return new Promise((resolve) => {
      const watcher = new MutationObserver(() => {
        if (document.querySelector("dialog")) return;
        watcher.disconnect();
        resolve(document.body.dispatchEvent(new KeyboardEvent("keydown", again)));
      });
      watcher.observe(document.body, { childList: true, subtree: true });
    });
  });
  await page.keyboard.press("Control+Enter");
  await pressedAgain;
  await ui.run("reflect", { text: "afterwards" });
  await ui.sees("afterwards", ui.result);
  assert.equal(servers.alpha.calls("echo").length, 1);
});

test("the second click on a dialog's button does not reach the page", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.press("Stop all");
  await ui.press("Cancel", ui.dialog);
  const { x, y } = await page.getByRole("cell", { name: "Running" }).boundingBox();
  await page.mouse.move(x + 5, y + 5);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  assert.doesNotMatch(await page.evaluate(() => location.hash), /alpha/);
});

test("Undo can be pressed while a dialog is open", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await ui.press("Discard");
  await ui.press("Add server");
  await ui.press("Undo");
  await page.keyboard.press("Escape");
  await ui.sees("unsaved", page.getByRole("navigation", { name: "Sidebar" }));
  assert.equal(await ui.valueOf("Call timeout"), "77");
});

test("a tab opens again with the tool that it had", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "reflect");
  await page.getByRole("link", { name: "Logs" }).click();
  await page.getByRole("link", { name: /^Tools/ }).click();
  await page.getByRole("heading", { name: "reflect", exact: true }).waitFor();
});
