// What a server sends is text, wherever it is shown.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { TESTS } from "../rig/index.mjs";
import { openUi } from "./page.mjs";

const TAG = '<b class="planted">bold</b>';
const MARKUP = [
  TAG,
  '<script>planted=1</script><img class="planted" src="/planted" onerror="planted=1">',
  "[link](javascript:planted=1) ![image](http://pictures.invalid/a.png)",
  "\x1b]0;title\x07",
].join(" ");

test("markup, scripts and escape sequences in names, descriptions, logs and results stay text", async (t) => {
  const alpha = { command: process.execPath, args: [join(TESTS, "browser/markup-server.mjs"), MARKUP] };
  const { page, ui } = await openUi(t, () => ({ alpha }), { start: ["alpha"] });
  const staysText = async (within) => {
    await ui.sees(TAG, within);
    assert.equal(await page.locator(".planted, main img, body script, a[href^='javascript']").count(), 0);
    assert.equal(await page.evaluate(() => window.planted), undefined);
  };

  await ui.go("servers", "alpha");
  await staysText(page.locator("main > header"));
  await staysText(page.getByRole("listbox"));
  await staysText(page.locator(".call-description"));
  await ui.press("Run");
  await staysText(ui.result.locator("pre"));
  await ui.press("Markdown");
  await staysText(ui.result.locator(".markdown"));
  await ui.sees("\\x1b]0;title\\x07", ui.result);
  await staysText(page.getByRole("log"));

  for (const [tab, role] of [
    ["Resources", "resources"],
    ["Prompts", "prompts"],
  ]) {
    await page.getByRole("link", { name: tab }).click();
    await staysText(page.getByRole("listbox", { name: role }));
  }
  await ui.press("Get");
  await staysText(ui.result);
  await page.getByRole("link", { name: "Logs" }).click();
  await staysText(page.getByRole("log", { name: "Log" }));
  await page.getByRole("link", { name: "Settings" }).click();
  await staysText(page.getByRole("region", { name: "Tools offered to clients" }));
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("planted");
  await staysText(ui.dialog);
});
