// Keys that are pressed before the page has caught up with the one before.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAlpha, openUi } from "./page.mjs";

test("a run key right after Enter in the palette does not run the tool that was left", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.run("echo", { text: "once" });
  await ui.sees("once", ui.result);
  await page.keyboard.press("ControlOrMeta+k");
  await page.keyboard.type("Preferences");
  await page.getByRole("option", { name: /Go to Preferences/, selected: true }).waitFor();

  // No timer and no other event of the browser's comes between these two keys.
  await page.evaluate(async () => {
    const press = (keys) =>
      document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { bubbles: true, cancelable: true, ...keys }));
    press({ key: "Enter" });
    await Promise.resolve();
    press({ key: "Enter", ctrlKey: true });
  });
  await page.getByRole("heading", { name: "Preferences" }).waitFor();
  await ui.run("echo", { text: "last" });
  await ui.sees("last", ui.result);
  assert.equal(servers.alpha.calls("echo").length, 2);
});

test("the start of a key that is typed before its dialog opens is kept", async (t) => {
  const { page, ui } = await openUi(t, (home) => ({
    alpha: home.scripted("alpha", { env: { API_KEY: "old-made-up-key" } }),
  }));
  await ui.go("servers", "alpha");
  await page.getByRole("button", { name: "Change key" }).evaluate((button) => {
    button.click();
    for (const key of "new-") button.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  await ui.dialog.waitFor();
  await page.keyboard.type("made-up-key");
  assert.equal(await ui.valueOf("API_KEY", ui.dialog), "new-made-up-key");
});
