// A servers.json that cannot be read.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { openAlpha, openUi } from "./page.mjs";

const FILE = "state/servers.json";
const BROKEN = '{\n  // mine\n  "mcpServers": {\n    "mine": {"command": "x" "args": []}\n  }\n}\n';
const FIXED = BROKEN.replace('"x" ', '"x", ');
const NOTICE = "Your file of servers has a mistake";

test("a broken file is announced on every page", async (t) => {
  const { home, page, ui } = await openAlpha(t);
  home.write(FILE, BROKEN);
  const headings = { dashboard: "Dashboard", activity: "Activity", clients: "Clients", "servers/alpha": "alpha" };
  for (const [route, name] of Object.entries(headings)) {
    await ui.go(...route.split("/"));
    await page.getByRole("heading", { level: 1, name }).waitFor();
    await ui.sees(NOTICE);
  }
});

test("a file that was broken from the start is not called empty, and can be fixed in the window", async (t) => {
  const { home, page, ui } = await openUi(t, (home) => void home.write(FILE, BROKEN), { inBackground: true });
  await ui.sees(/line 4/i, page.getByRole("alert"));
  await ui.sees("Your servers are shown once their file is fixed");
  assert.equal(await page.getByText(/No servers yet|Welcome to Patchbay/).count(), 0);

  await ui.press("Edit the file");
  assert.equal(await ui.valueOf("The file of servers"), BROKEN);
  await ui.sees("a comma is missing", ui.dialog);
  await ui.fill("The file of servers", FIXED);
  await ui.press("Save", ui.dialog);
  await page.getByRole("link", { name: "mine" }).first().waitFor();
  await page.getByText(NOTICE).waitFor({ state: "detached" });
  assert.match(readFileSync(join(home.path, FILE), "utf8"), /\/\/ mine/);
});

test("a fix is not saved over a change that an editor made meanwhile", async (t) => {
  const { home, ui } = await openAlpha(t);
  home.write(FILE, BROKEN);
  await ui.press("Edit the file");
  await ui.fill("The file of servers", FIXED);
  const theirs = `${BROKEN}// from the editor\n`;
  const path = home.write(FILE, theirs);
  await ui.press("Save", ui.dialog);
  await ui.sees("was changed while you edited it", ui.dialog);
  assert.equal(await ui.valueOf("The file of servers"), FIXED);
  assert.equal(readFileSync(path, "utf8"), theirs);
});
