// What happens when a dialog throws while it is drawn.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAlpha } from "./page.mjs";

test("a dialog that cannot be drawn says so, and leaves the window working", async (t) => {
  const { ui } = await openAlpha(t);
  await ui.replyWith("import", { servers: [] });
  await ui.press("Import");
  await ui.fill("Config to import", "{}");
  await ui.sees("This view could not be drawn", ui.dialog);

  await ui.press("Close", ui.dialog);
  await ui.openTool("alpha", "echo");
  assert.equal(await ui.dialog.count(), 0);
});
