// Importing an entry that refers to another server's secret, which needs the user's permission.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

const savedNames = (home) => Object.keys(JSON.parse(home.saved).mcpServers);

/** Opens the import dialog on two entries, of which `borrower` names a secret of the saved server `wiki`. */
async function openPreview(t) {
  const { home, hub, page, ui } = await openUi(t, (home) => ({
    wiki: home.scripted("wiki", { env: { TOKEN: "${secret:wiki/TOKEN}" } }),
  }));
  await hub.api("set_secrets", { values: { "wiki/TOKEN": "the token of the wiki" } });
  const remote = await home.scriptedRemote("borrower", "http");
  const mcpServers = {
    borrower: { url: remote.url, headers: { X: "${secret:wiki/TOKEN}" } },
    plain: home.scripted("plain").entry,
  };
  await ui.press("Import");
  await ui.fill("Config to import", JSON.stringify({ mcpServers }, null, 2));
  await page.getByLabel("Start them now").uncheck();
  const borrower = page.locator(".import-server", { hasText: "borrower" });
  await borrower.waitFor();
  return { home, page, ui, borrower };
}

test("an entry that names another server's secret is shown as left out, and is not imported", async (t) => {
  const { home, page, ui, borrower } = await openPreview(t);
  await borrower.getByText("left out", { exact: true }).waitFor();
  await ui.sees("It would be sent the key wiki/TOKEN", borrower);
  assert.equal(await borrower.getByRole("checkbox", { checked: true }).count(), 0);
  await audit(page, "an entry that is left out");

  await ui.press("Import 1 server");
  await ui.sees("Imported 1 server");
  assert.deepEqual(savedNames(home), ["wiki", "plain"]);
});

test("an entry that names another server's secret is imported once the user allows that", async (t) => {
  const { home, ui, borrower } = await openPreview(t);
  await borrower.getByLabel("Allow borrower to have that").check();
  await borrower.getByText("left out", { exact: true }).waitFor({ state: "detached" });

  await ui.press("Import 2 servers");
  await ui.sees("Imported 2 servers");
  assert.deepEqual(savedNames(home), ["wiki", "borrower", "plain"]);
});
