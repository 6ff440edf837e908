// Getting a server to work from its page: sign-in, inputs, the doctor and its fixes.

import assert from "node:assert/strict";
import { test } from "node:test";
import { browse, oauthService } from "../signin/service.mjs";
import { openUi } from "./page.mjs";

/** Saves a server, lets its start fail with that code, and shows its page. */
async function showFailing({ hub, ui }, name, entry, code) {
  await hub.api("save_server", { name, entry: JSON.stringify(entry), replacing: null });
  await assert.rejects(hub.api("start_server", { name }), { code });
  await ui.go("servers", name);
}

test("one button signs a server in, and its settings sign it out", async (t) => {
  const app = await openUi(t);
  const { home, hub, page, ui } = app;
  await showFailing(app, "work", (await oauthService(home)).entry, "unauthorized");
  await ui.sees("Needs sign-in", page.locator("main > header"));

  const opened = page.context().waitForEvent("page");
  await ui.press("Sign in");
  await ui.sees("You are signed in", await opened);
  await page.getByRole("option", { name: "greet" }).waitFor();
  await ui.dialog.waitFor({ state: "detached" });

  await ui.go("servers", "work", "settings");
  await ui.sees(/Signed in at http.*permissions: read/);
  await ui.press("Sign out");
  await ui.press("Sign out", ui.dialog);
  await ui.sees("Not signed in.");
  await hub.untilState("work", "needs_sign_in");
});

test("a refused sign-in says why, and can be tried again by its link", async (t) => {
  const app = await openUi(t);
  const { home, hub, page, ui } = app;
  const service = await oauthService(home, { denies: true });
  await showFailing(app, "work", service.entry, "unauthorized");
  await ui.press("Sign in");
  await ui.sees("<b>no</b>", ui.dialog);

  service.denies = false;
  await page.evaluate(() => void (window.open = () => null));
  await ui.press("Try again", ui.dialog);
  await browse(await ui.dialog.getByRole("link").getAttribute("href"));
  await hub.untilState("work", "running");
});

test("a missing input is asked for with its description, placeholder and link", async (t) => {
  const app = await openUi(t);
  const { home, hub, page, ui } = app;
  const key = {
    name: "API_KEY",
    description: "A <i>read-only</i> key",
    placeholder: "nk_…",
    link: "https://notes.invalid/keys",
  };
  await showFailing(app, "notes", { ...home.scripted("notes").entry, input_vars: [key] }, "needs_input");
  await ui.press("Enter values");
  await ui.sees("A <i>read-only</i> key", ui.dialog);
  await ui.sees("Keys are not in a keychain", ui.dialog);
  assert.equal(await ui.dialog.getByRole("link").getAttribute("href"), key.link);
  assert.equal(await ui.dialog.getByPlaceholder("nk_…").getAttribute("type"), "password");
  assert.ok(await ui.dialog.getByRole("button", { name: "Save" }).isDisabled());
  await ui.fill("API_KEY", "nk_123456789");
  await page.keyboard.press("Enter");
  await hub.untilState("notes", "running");
  assert.equal(JSON.parse(await hub.text("notes", "whoami")).env.API_KEY, "nk_123456789");

  await ui.go("preferences");
  await ui.press("Delete notes/API_KEY");
  await ui.press("Delete", ui.dialog);
  await hub.untilState("notes", "needs_input");
  await page.getByText("notes/API_KEY").waitFor({ state: "detached" });
});

test("the doctor shows each stage, and its fix is one click", async (t) => {
  const app = await openUi(t);
  const { home, hub, ui } = app;
  await showFailing(
    app,
    "old",
    { transport: "http", url: (await home.scriptedRemote("old", "sse")).url },
    "wrong_transport",
  );
  await ui.press("Diagnose");
  await ui.sees("speaks sse, not http", ui.dialog);
  const stages = await ui.dialog.getByRole("listitem").allInnerTexts();
  const outcomes = stages.map((stage) => stage.replace(/\n.*\n/, ": "));
  assert.deepEqual(outcomes.slice(1), [
    "Connect: passed",
    "Handshake: failed",
    "Sign in: not reached",
    "List: not reached",
  ]);
  await ui.press("Use sse", ui.dialog);
  await hub.untilState("old", "running");
});
