// What axe-core finds in a view, and whether it fits the window.

import assert from "node:assert/strict";
import axe from "axe-core";

export async function audit(page, view) {
  await page.evaluate(`window.axe ?? (() => {${axe.source}})()`);
  const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  assert.deepEqual(
    serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${view}: ${id}: ${html}`)),
    [],
  );
  const overflowing = () =>
    [...document.querySelectorAll("main, main > *")].some((it) => it.scrollWidth > it.clientWidth);
  assert.equal(await page.evaluate(overflowing), false, `${view} is wider than the window`);
}
