// The editor for JSON and YAML, here with a tool's arguments.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAlpha } from "./page.mjs";

const LABEL = "Arguments as JSON";

test("the editor is loaded only when it is first shown", async (t) => {
  const { page, ui } = await openAlpha(t);
  const scripts = () => page.evaluate(() => performance.getEntriesByType("resource").map(({ name }) => name));
  await ui.run("echo", { text: "by the form" });
  await ui.sees("by the form", ui.result);
  assert.doesNotMatch((await scripts()).join(), /CodeMirror/);
  await ui.press("JSON");
  await ui.valueOf(LABEL);
  assert.match((await scripts()).join(), /CodeMirror/);
});

test("keys are completed from the tool's schema, and mistakes are marked where they are", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "reflect");
  await ui.press("JSON");
  await ui.fill(LABEL, "");
  await page.keyboard.type('{"cou');
  await page.locator(".cm-tooltip").getByRole("option", { name: "count" }).click();
  await page.keyboard.type('"many"}');
  assert.equal(await ui.valueOf(LABEL), '{"count": "many"}');
  await ui.sees('"many"', page.locator("[class*=cm-lintRange]"));

  await ui.fill(LABEL, '{\n  "count": 1\n  "flag": true\n}');
  await ui.sees("Line 3, column 3: a comma is missing");
  await page.locator(".cm-line", { hasText: "flag" }).locator(".cm-lintRange-error").first().waitFor();
});

test("Tab leaves the editor, and Ctrl+Enter runs its text unchanged", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "reflect");
  await ui.press("JSON");
  await ui.fill(LABEL, '{"text": "as typed"}');
  await page.keyboard.press("Control+Enter");
  await ui.sees("as typed", ui.result);
  assert.equal(await ui.valueOf(LABEL), '{"text": "as typed"}');
  await page.keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.isContentEditable), false);
});

test("a paste over marked text stays in the editor, and opens no import", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "reflect");
  await ui.press("JSON");
  await ui.fill(LABEL, '{"count": "many"}');
  const mark = page.locator("[class*=cm-lintRange]").first();
  await mark.waitFor();
  await page.keyboard.press("Control+a");
  await mark.evaluate((element) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", '{"text": "pasted"}');
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await page.keyboard.press("Control+Enter");
  await ui.sees("pasted", ui.result);
  assert.equal(await ui.dialog.count(), 0);
});
