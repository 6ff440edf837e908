// The steps that the tests of forms, results and questions share.

import { until } from "../rig/index.mjs";
import { openUi } from "./page.mjs";

/** Opens a tool of `alpha` that is named `form` and has these keys in its definition. It says its own name. */
export async function openWithTool(t, definition, options) {
  const serversOf = (home) => {
    const tools = [{ name: "form", inputSchema: { type: "object" }, ...definition }];
    const items = home.write("items.json", JSON.stringify({ tools }));
    return { alpha: home.scripted("alpha", `--extra-items=${items}`) };
  };
  const opened = await openUi(t, serversOf, { start: ["alpha"], ...options });
  await opened.ui.openTool("alpha", "form");
  return opened;
}

export function hasFocus(locator) {
  return until(`the focus in ${locator}`, () => locator.evaluate((element) => element === document.activeElement));
}

/** An impatient second click or key press comes this long after the first. */
const IMPATIENCE_MS = 330;

/**
 * Runs `act` twice, and waits for `hasTakenEffect` in between. The page's clock is held meanwhile, so that the two are
 * no more than `IMPATIENCE_MS` apart for the page, however busy the machine is. It needs `page.clock.install()`.
 */
export async function actTwice(page, act, hasTakenEffect) {
  await page.clock.pauseAt((await page.evaluate(() => Date.now())) + 10_000);
  await act();
  let elapsed = 0;
  await until("the first of two to take effect", async () => {
    // The page shows some replies by a timer that is due at once.
    await page.clock.runFor(1);
    elapsed += 1;
    return hasTakenEffect();
  });
  await page.clock.runFor(Math.max(0, IMPATIENCE_MS - elapsed));
  await act();
  await page.clock.resume();
}

/** Clicks twice on the spot where `button` is at first. The browser counts no double click. */
export async function clickTwice(button, hasTakenEffect) {
  await button.click({ trial: true });
  const { x, y, width, height } = await button.boundingBox();
  const page = button.page();
  await actTwice(page, () => page.mouse.click(x + width / 2, y + height / 2), hasTakenEffect);
}
