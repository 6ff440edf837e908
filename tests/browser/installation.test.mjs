// What Preferences does in place of an installer and an uninstaller.

import assert from "node:assert/strict";
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { threeClients } from "../clients/desk.mjs";
import { PATCHBAY } from "../rig/programs.mjs";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

test("one click puts `patchbay` on the PATH", async (t) => {
  const { home, page, ui } = await openUi(t, (home) => {
    home.env.PATH = home.folder("empty");
    return {};
  });
  await ui.go("preferences");
  await page.getByText("command is not on your PATH").scrollIntoViewIfNeeded();
  await audit(page, "preferences-path");
  const button = page.getByRole("button", { name: "Add to PATH" });
  await button.click();
  await page.getByText("Open a new terminal.").waitFor();
  await button.waitFor({ state: "detached" });
  assert.equal(realpathSync(join(home.path, ".local/bin/patchbay")), realpathSync(PATCHBAY));

  await page.reload();
  await page.getByText("command is on your PATH").waitFor();
});

test("every client is unlinked after a question, and a file that cannot be put back is named", async (t) => {
  const { home, page, ui } = await openUi(t);
  const { files, texts, before } = threeClients(home);
  for (const client of Object.keys(files)) await home.ok("link", client);
  const linked = texts();
  await ui.go("preferences");
  const answer = async (name) => {
    await page.getByRole("button", { name: "Unlink every client" }).click();
    await ui.dialog.getByRole("button", { name, exact: true }).click();
  };

  await answer("Cancel");
  assert.deepEqual(texts(), linked);

  writeFileSync(files.cursor, "{ torn");
  await answer("Unlink");
  await page.getByText(files.cursor).waitFor();
  assert.deepEqual(texts(), { ...before, cursor: "{ torn" });

  writeFileSync(files.cursor, linked.cursor);
  await answer("Unlink");
  await page.getByText("No client is linked.").waitFor();
  assert.equal(readFileSync(files.cursor, "utf8"), before.cursor);
});
