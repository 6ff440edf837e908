// An update, from the tray to the switch, in the real window.

import assert from "node:assert/strict";
import { test } from "node:test";
import { homeWithLockedNotes, NOTES_ENTRY } from "../packages/registry.mjs";
import { startDesktop } from "./desktop.mjs";

test("an update that is found in the background shows in the tray, and is taken in the window", async (t) => {
  const { home, registry } = await homeWithLockedNotes(t);
  registry.notes("1.1.0", { extraTools: ["erase"] });
  home.save({ notes: NOTES_ENTRY }, { settings: { check_for_updates: true } });
  const desktop = await startDesktop(home);
  const window = await desktop.drive();

  await window.click("Preferences");
  await desktop.tray.click("↑ 1 update available…");
  await window.click("Try an update");
  await window.sees("main", '"name": "erase"');
  await window.click("Switch to it");
  await window.sees("main", "Locked at 1.1.0");
  assert.equal((await (await home.hub()).json("notes", "about")).version, "1.1.0");
});
