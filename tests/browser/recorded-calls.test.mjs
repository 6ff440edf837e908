// A recorded call in the window: what its buttons apply to, what a rename does to it, and what deletes it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { recorded } from "../activity/recorded.mjs";
import { until } from "../rig/index.mjs";
import { paneOf, rowsOf, untilRows } from "./activity.mjs";
import { openAlpha } from "./page.mjs";

const argumentsOf = (page) => paneOf(page).getByRole("region", { name: "Arguments" });

async function runAgain(ui) {
  await ui.press("Run again");
  await ui.press("Run", ui.dialog);
}

test("after Edit and run, the pane and all its buttons are about the edited call", async (t) => {
  const { hub, servers, page, ui } = await openAlpha(t);
  await (await hub.client()).call("alpha__echo", { text: "as recorded" });
  await ui.go("activity");
  await rowsOf(page).first().click();
  await ui.press("Edit and run");
  await ui.fill("Arguments as JSON", '{"text": "as edited"}');
  await ui.press("Run", ui.dialog);
  await ui.sees("as edited", ui.result);
  await ui.sees("as edited", argumentsOf(page));
  assert.doesNotMatch(await paneOf(page).innerText(), /as recorded/);

  await ui.press("Save as a test");
  await ui.press("Save", ui.dialog);
  await ui.dialog.waitFor({ state: "detached" });
  const [name] = await hub.api("list_suites", { server: "alpha" });
  const suite = JSON.stringify(await hub.api("get_suite", { server: "alpha", name }));
  assert.match(suite, /as edited/);
  assert.doesNotMatch(suite, /as recorded/);

  await runAgain(ui);
  await servers.alpha.untilCalled("echo", 3);
  await ui.press("Difference");
  const difference = paneOf(page).getByRole("group", { name: "Difference" });
  await ui.sees("− Recorded", difference);
  await ui.sees("+ New", difference);
  await ui.press("Edit and run");
  assert.match(await ui.valueOf("Arguments as JSON"), /as edited/);
  await ui.press("Cancel", ui.dialog);

  await ui.press("Recorded");
  await ui.sees("as recorded", argumentsOf(page));
  await runAgain(ui);
  await servers.alpha.untilCalled("echo", 4);
  const sent = servers.alpha.calls("echo").map(({ params }) => params.arguments.text);
  assert.deepEqual(sent, ["as recorded", "as edited", "as edited", "as recorded"]);
});

test("a renamed server goes on running, and keeps its log, its feed and its calls, which run again", async (t) => {
  const { hub, servers, page, ui } = await openAlpha(t);
  await hub.text("alpha", "stderr", { text: "before the rename" });
  const { pid } = await hub.server("alpha");
  await ui.go("activity");
  await rowsOf(page).first().click();
  await ui.sees("to alpha", paneOf(page));

  await hub.api("rename_server", { from: "alpha", to: "omega" });
  await ui.sees("omega / stderr", rowsOf(page));
  await ui.sees("to omega", paneOf(page));
  await runAgain(ui);
  await servers.alpha.untilCalled("stderr", 2);

  await ui.go("servers", "omega", "activity");
  await untilRows(page, 2);
  await ui.go("servers", "omega", "logs");
  const logged = page.getByRole("log", { name: "Log" }).getByText("before the rename");
  await until("both lines of the log", async () => (await logged.count()) === 2);
  await ui.go("servers", "omega", "tools");
  const lines = page.getByRole("log", { name: "Events" }).getByText("stderr finished");
  await until("both calls in the feed", async () => (await lines.count()) === 2);
  const renamed = await hub.server("omega");
  assert.deepEqual([renamed.state, renamed.pid], ["running", pid]);
});

test("a rename in Settings stops nothing and empties nothing", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "stderr", { text: "before the rename" });
  const { pid } = await hub.server("alpha");
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Name", "omega");
  await ui.press("Save");
  await page.getByRole("heading", { name: "omega", level: 1 }).waitFor();

  await ui.go("servers", "omega", "logs");
  await ui.sees("before the rename", page.getByRole("log", { name: "Log" }));
  await ui.go("servers", "omega", "activity");
  await untilRows(page, 1);
  const renamed = await hub.server("omega");
  assert.deepEqual([renamed.state, renamed.pid], ["running", pid]);
});

test("an open call of a removed server is not sent to a new server of that name", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "echo");
  await ui.go("activity");
  await rowsOf(page).first().click();
  await ui.sees("to alpha", paneOf(page));

  await home.ok("remove", "alpha");
  await ui.sees("Its server has been removed", paneOf(page));
  await home.ok("add", "alpha", "--", "another-program");
  await ui.sees("to alpha (removed", paneOf(page));
  assert.equal(await paneOf(page).getByRole("button", { name: "Run again" }).isDisabled(), true);
  await ui.go("servers", "alpha", "tools");
  await page.getByRole("heading", { name: "alpha", level: 1 }).waitFor();
  assert.doesNotMatch(await page.getByRole("region", { name: "Live feed" }).innerText(), /echo finished/);
});

test("a lower limit deletes calls only after Save and a yes, and an unsaved one is kept", async (t) => {
  const { home, hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "echo");
  await ui.go("preferences");
  await ui.fill("Keep calls for", "0.0000001");
  await page.getByLabel("Keep at most").click();
  await ui.go("activity");
  await untilRows(page, 1);
  await ui.go("preferences");
  assert.equal(await ui.valueOf("Keep calls for"), "0.0000001");

  await page.getByLabel("Keep calls for").press("Enter");
  await ui.sees("are deleted now, for good", ui.dialog);
  await ui.press("Cancel", ui.dialog);
  assert.equal((await hub.api("get_retention")).max_days, 7);
  assert.equal((await recorded(home)).length, 1);

  await ui.press("Save");
  await ui.press("Save and delete", ui.dialog);
  await until("the call to be deleted", async () => (await recorded(home)).length === 0);
});

test("Clear takes the open call away too", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await hub.text("alpha", "echo", { text: "private words" });
  await ui.go("activity");
  await rowsOf(page).first().click();
  await ui.sees("private words", paneOf(page));
  await ui.press("Clear");
  await ui.press("Clear", ui.dialog);
  await ui.sees("No calls yet");
  await ui.sees("It may have been cleared", paneOf(page));
  assert.doesNotMatch(await page.locator("main").innerText(), /private words|patchbay activity/);
});
