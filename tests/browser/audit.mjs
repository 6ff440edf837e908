// What axe-core finds in a view, and whether it fits the window.

import assert from "node:assert/strict";
import { join } from "node:path";
import axe from "axe-core";

const SIZES = [
  { width: 900, height: 600 },
  { width: 1440, height: 900 },
];

/** Fails on any serious or critical finding, or if the page scrolls sideways. `view` names the view in the failure. */
export async function audit(page, view) {
  await check(page, view);
  const folder = process.env.PATCHBAY_TEST_SCREENSHOTS;
  if (folder) await checkAndPictureEveryLook(page, view, folder);
}

async function checkAndPictureEveryLook(page, view, folder) {
  const sizeBefore = page.viewportSize();
  for (const size of SIZES) {
    for (const colorScheme of ["light", "dark"]) {
      await page.setViewportSize(size);
      await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
      const name = `${view.replace(/\W+/g, "-")}.${size.width}.${colorScheme}`;
      await page.screenshot({ path: join(folder, `${name}.png`), animations: "disabled" });
      await check(page, name);
    }
  }
  await page.setViewportSize(sizeBefore);
}

async function check(page, view) {
  await page.evaluate(`window.axe ?? (() => {${axe.source}})()`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${view}: ${id}: ${html}`)),
    [],
  );
  const overflowing = () =>
    [...document.querySelectorAll("main, main > *")].some((element) => element.scrollWidth > element.clientWidth);
  assert.equal(await page.evaluate(overflowing), false, `${view} is wider than the window`);
}
