// In the smallest window nothing is cut off or covered, and nothing moves under the pointer.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { openAlpha } from "./page.mjs";

const SMALLEST = { viewport: { width: 900, height: 600 } };

/** The buttons within `element` whose middle a click would not reach. */
function coveredButtons(element) {
  const buttons = [...element.querySelectorAll(":scope > form > :is(header, footer) button")];
  const covered = buttons.filter((button) => {
    const { x, y, width, height } = button.getBoundingClientRect();
    return !button.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
  return covered.filter((button) => !button.disabled).map((button) => button.title || button.textContent);
}

test("a waiting card covers no button of a dialog, and moves no dialog unasked", async (t) => {
  const { hub, page, ui } = await openAlpha(t, SMALLEST);
  await ui.press("Add server");
  const dialog = page.getByRole("dialog", { name: "Add a server" });
  await dialog.getByLabel("Command").waitFor();
  const boxBefore = await dialog.boundingBox();
  const properties = Object.fromEntries([..."abcdefghij"].map((name) => [name, { type: "string" }]));
  const params = { message: "Tell me all", requestedSchema: { type: "object", properties } };
  const answer = hub.text("alpha", "ask", { method: "elicitation/create", params });
  const aside = page.getByRole("button", { name: /has a question/ });
  await aside.waitFor();
  assert.deepEqual(await dialog.boundingBox(), boxBefore);
  assert.deepEqual(await dialog.evaluate(coveredButtons), []);

  await aside.click();
  await ui.sees("Tell me all");
  assert.deepEqual(await dialog.evaluate(coveredButtons), []);
  await audit(page, "a question beside a dialog");

  await dialog.getByRole("button", { name: "Close" }).click();
  await page.keyboard.press("i");
  assert.deepEqual(await page.getByRole("dialog", { name: /Import/ }).evaluate(coveredButtons), []);
  await ui.press("Send");
  await answer;
});

test("the buttons of the Tests tab keep their whole labels", async (t) => {
  const { page, ui } = await openAlpha(t, SMALLEST);
  await ui.go("servers", "alpha", "tests");
  await ui.press("New suite");
  await ui.sees("Save and run");
  const cutLabels = (labels) =>
    labels.filter((label) => label.scrollWidth > label.clientWidth).map((label) => label.textContent);
  assert.deepEqual(await page.locator(".tests button .clip").evaluateAll(cutLabels), []);
  await audit(page, "a new suite");
});

test("the settings stay where they are after Save", async (t) => {
  const { page, ui } = await openAlpha(t, SMALLEST);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await page.locator(".page-body").evaluate((body) => body.scrollTo(0, 0));
  const name = page.getByLabel("Name", { exact: true });
  const boxBefore = await name.boundingBox();
  await ui.press("Save");
  await page.getByRole("button", { name: /^Bring back/ }).waitFor();
  assert.deepEqual(await name.boundingBox(), boxBefore);
  await audit(page, "saved settings");
});
