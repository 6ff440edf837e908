// What the window keeps of a server while the user looks elsewhere.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openAlpha } from "./page.mjs";

/** Leaves a result, typed arguments, an unsaved suite and unsaved settings on `alpha`. */
async function leaveDrafts(ui) {
  await ui.run("echo", { text: "was run" });
  await ui.sees("was run", ui.result);
  await ui.fill("text", "was typed");
  await ui.go("servers", "alpha", "tests");
  await ui.press("New suite");
  await ui.fill("Text of the suite", "# unsaved");
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
}

test("drafts and results follow a server that is renamed elsewhere", async (t) => {
  const { home, ui } = await openAlpha(t);
  await leaveDrafts(ui);
  await home.ok("rename", "alpha", "beta");

  await ui.openTool("beta", "echo");
  await ui.sees("was run", ui.result);
  assert.equal(await ui.valueOf("text"), "was typed");
  await ui.go("servers", "beta", "tests");
  assert.equal(await ui.valueOf("Text of the suite"), "# unsaved");
  await ui.go("servers", "beta", "settings");
  assert.equal(await ui.valueOf("Call timeout"), "77");
  assert.equal(await ui.valueOf("Name"), "beta");
});

test("a new server gets no drafts or results of a removed one with its name", async (t) => {
  const { home, hub, servers, ui } = await openAlpha(t);
  await leaveDrafts(ui);
  await home.ok("remove", "alpha");
  await ui.sees("There is no server named alpha");
  await home.ok("import", home.config(servers));
  await hub.api("start_server", { name: "alpha" });

  assert.equal(await ui.valueOf("Call timeout"), "");
  await ui.openTool("alpha", "echo");
  await ui.sees("No result yet", ui.result);
  assert.equal(await ui.valueOf("text"), "");
  await ui.go("servers", "alpha", "tests");
  await ui.sees("No suite yet");
});
