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
