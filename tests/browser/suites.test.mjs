// The Tests tab harms nothing unasked, loses no edit, and says only what is so.

import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { real, until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openAlpha, openUi } from "./page.mjs";

const TEXT = "Text of the suite";
/** Reading a resource changes nothing, so no question comes before this suite. */
const READING = "resources:\n  - uri: note://today\n";

const resultsOf = (page) => page.getByRole("region", { name: "Test results" });
const verdictOf = (page) => resultsOf(page).getByRole("status");
const suitePath = (home, server = "alpha") => join(home.state, "suites", server, "main.yaml");

async function openSuite(t, text) {
  const opened = await openAlpha(t);
  opened.home.write("state/suites/alpha/main.yaml", text);
  await opened.ui.go("servers", "alpha", "tests");
  await opened.page.getByLabel(TEXT).waitFor();
  return opened;
}

async function openFiles(t) {
  const opened = await openUi(t, (home) => ({ files: real.filesystem(home.folder("files")) }), { start: ["files"] });
  return { ...opened, path: opened.home.write("files/notes.txt", "real work") };
}

async function saveAsTest(ui) {
  await ui.press("Save as a test");
  await ui.press("Save", ui.dialog);
  await ui.sees(/Added to/);
}

test("a write_file call that is saved as a test is skipped, and the run is not called passed", async (t) => {
  const { page, ui, path } = await openFiles(t);
  await ui.openTool("files", "write_file");
  await ui.fill("path", path);
  await ui.fill("content", "trial");
  await ui.press("Run");
  await ui.sees("Successfully wrote", ui.result);
  await saveAsTest(ui);

  writeFileSync(path, "real work");
  await ui.go("servers", "files", "tests");
  await ui.sees("real files and accounts", resultsOf(page));
  await ui.press("Run");
  await ui.sees("No case ran", verdictOf(page));
  assert.doesNotMatch(await verdictOf(page).innerText(), /passed/i);
  assert.equal(readFileSync(path, "utf8"), "real work");
});

test("a case that may change data runs only after a yes, which holds for one run", async (t) => {
  const { home, page, ui, path } = await openFiles(t);
  const tools = [
    { tool: "read_text_file", arguments: { path } },
    { tool: "write_file", arguments: { path, content: "trial" } },
  ];
  home.write("state/suites/files/main.yaml", { tools });
  await ui.go("servers", "files", "tests");
  const question = page.getByRole("group", { name: "Calls that may change real data" });

  await ui.press("Run");
  await ui.sees("content: trial", question);
  assert.doesNotMatch(await question.innerText(), /read_text_file/);
  await page.keyboard.press("ControlOrMeta+Enter");
  await ui.press("Run without it");
  await ui.sees("1 case skipped", verdictOf(page));
  assert.equal(readFileSync(path, "utf8"), "real work");

  await ui.press("Run");
  await ui.press("Run with this call");
  await ui.sees("Passed", verdictOf(page));
  assert.equal(readFileSync(path, "utf8"), "trial");

  await ui.press("Run");
  await question.waitFor();
  await ui.press("Cancel");
  await ui.sees("Not tested yet");
});

test("Save as a test saves the call whose result is shown, and not what was typed since", async (t) => {
  const { home, ui } = await openAlpha(t);
  await ui.run("echo", { text: "was run" });
  await ui.sees("was run", ui.result);
  await ui.fill("text", "only typed");
  await saveAsTest(ui);
  assert.match(
    readFileSync(suitePath(home), "utf8"),
    /arguments: \{text: "was run"\}\n +expect: \{equals: "was run"\}/,
  );
});

test("a suite that is being edited can be saved after Save as a test, with both changes", async (t) => {
  const { home, ui } = await openSuite(t, READING);
  await ui.fill(TEXT, `# my note\n${READING}`);
  await ui.run("echo", { text: "added" });
  await ui.sees("added", ui.result);
  await saveAsTest(ui);

  await ui.go("servers", "alpha", "tests");
  await ui.press("Save");
  await until("both changes in the editor", async () => /^# my note[^]*text: added/.test(await ui.valueOf(TEXT)));
  assert.equal(readFileSync(suitePath(home), "utf8"), await ui.valueOf(TEXT));
});

test("Save as a test does not take the name of a new suite that is not saved yet", async (t) => {
  const { home, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "tests");
  await ui.press("New suite");
  await ui.fill(TEXT, READING);
  await ui.run("echo", { text: "added" });
  await ui.sees("added", ui.result);
  await saveAsTest(ui);

  await ui.go("servers", "alpha", "tests");
  await ui.press("Save");
  await until("the new suite's file", () => existsSync(suitePath(home)));
  assert.equal(readFileSync(suitePath(home), "utf8"), READING);
});

test("an edit replaces a file that was changed elsewhere only after the two were compared", async (t) => {
  const { home, ui } = await openSuite(t, READING);
  await ui.fill(TEXT, `# mine\n${READING}`);
  writeFileSync(suitePath(home), `# theirs\n${READING}`);
  await ui.press("Save");
  await ui.press("Compare and replace…");
  await ui.sees("theirs", ui.dialog);
  assert.match(readFileSync(suitePath(home), "utf8"), /^# theirs/);
  await ui.press("Replace the file");
  await until("the replaced file", () => readFileSync(suitePath(home), "utf8").startsWith("# mine"));
});

test("a reload and Discard ask before they drop an unsaved suite", async (t) => {
  const { page, ui } = await openSuite(t, READING);
  await page.getByLabel(TEXT).click();
  await ui.fill(TEXT, "# unsaved");
  await ui.sees("Unsaved");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  const question = await asked;
  assert.equal(question.type(), "beforeunload");
  await question.dismiss();

  await ui.press("Discard");
  await ui.press("Keep editing", ui.dialog);
  assert.equal(await ui.valueOf(TEXT), "# unsaved");
});

test("Passed goes when the suite or the server's settings change", async (t) => {
  const { hub, page, ui } = await openSuite(t, READING);
  await ui.press("Run");
  await ui.sees("Passed", verdictOf(page));
  await ui.fill(TEXT, `${READING}    expect: {contains: never}\n`);
  await ui.sees("Out of date", verdictOf(page));
  await ui.press("Save");
  await page.getByText("Unsaved", { exact: true }).waitFor({ state: "hidden" });
  await ui.sees("A suite has changed", resultsOf(page));

  await ui.fill(TEXT, READING);
  await ui.press("Save and run");
  await ui.sees("Passed", verdictOf(page));
  await hub.api("change_server", { name: "alpha", set: { env: { MODE: "other" } } });
  await ui.sees("settings have changed", resultsOf(page));
  assert.equal(await verdictOf(page).innerText(), "Out of date");
});

test("a run lists as many tools as the Tools tab", async (t) => {
  const { hub, page, ui } = await openUi(t, () => ({ everything: real.everything() }), { start: ["everything"] });
  await ui.go("servers", "everything", "tests");
  await ui.press("Run");
  await ui.sees("Checks passed", verdictOf(page));
  const [{ tools }] = await hub.api("list_servers", {});
  await ui.sees(`lists its tools · ${tools} tools`, resultsOf(page));
});

test("saving the tool definitions calls no tool, and a changed one then fails with its remedy", async (t) => {
  const { home, page, servers, ui } = await openSuite(t, "tools:\n  - tool: echo\n");
  await ui.press("Save tool definitions…");
  await ui.press("Save", ui.dialog);
  await ui.sees(/Saved the definitions of \d+ tools/);
  assert.deepEqual(servers.alpha.received("tools/call"), []);

  const path = suitePath(home).replace(".yaml", ".tools.json");
  writeFileSync(path, readFileSync(path, "utf8").replace("Says `text` back.", "Said it once."));
  await ui.press("Run");
  await ui.press("Run without it");
  const failure = resultsOf(page).getByRole("listitem").filter({ hasText: "saved tool definitions" });
  await ui.sees("Said it once.", failure);
  await failure.getByRole("button", { name: "Save tool definitions…" }).waitFor();
  assert.doesNotMatch(await failure.innerText(), /--update/);
});

test("a difference is titled Expected and Actual", async (t) => {
  const { page, ui } = await openSuite(t, `${READING}    expect: {equals: other}\n`);
  await ui.press("Run");
  const difference = resultsOf(page).getByRole("group", { name: "Difference in the reply" });
  await ui.sees("other", difference);
  assert.match(await difference.innerText(), /Expected\s+\+ Actual/);
  assert.doesNotMatch(await resultsOf(page).innerText(), /@@/);
});

test("the editor marks a mistake in plain words, and completes keys and tool names", async (t) => {
  const { page, ui } = await openSuite(t, READING);
  await ui.fill(TEXT, "tools:\n  - tool: echo\n    arguments: [1]");
  await ui.sees("Line 3: it must be keys with values");
  assert.equal(await page.locator(".cm-lintRange-error").first().innerText(), "arguments: [1]");

  await ui.fill(TEXT, "tools:\n  - tool: ");
  await page.keyboard.type("refl");
  await page.getByRole("option", { name: "reflect" }).waitFor();
  await ui.fill(TEXT, "tools:\n  - tool: echo\n    ");
  await page.keyboard.type("expe");
  await page.getByRole("option", { name: /^expect/ }).waitFor();
});

for (const colorScheme of ["light", "dark"]) {
  test(`each state of the Tests tab is accessible and fits a small window, in ${colorScheme}`, async (t) => {
    const { page, ui } = await openAlpha(t, { colorScheme, viewport: { width: 900, height: 600 } });
    await ui.run("echo", { text: "hi" });
    await ui.press("Save as a test");
    await page.getByLabel("Let tests make this call").check();
    await ui.dialog.getByText("skip:").waitFor({ state: "hidden" });
    await audit(page, "Save as a test");
    await ui.press("Save", ui.dialog);
    await ui.sees(/Added to/);

    await ui.go("servers", "alpha", "tests");
    await ui.press("Run");
    await page.getByRole("button", { name: "Run with this call" }).click({ trial: true });
    await audit(page, "the question");

    await ui.fill(TEXT, "tools:\n  - {tool: a, args: 1}\n  - {tool: b, args: 1}\n  - {tool: c, args: 1}\n");
    await ui.press("Save and run");
    await ui.sees("Line 4");
    await audit(page, "mistakes");

    await ui.fill(TEXT, `${READING}    expect: {equals: other, contains: absent}\n`);
    await ui.press("Save and run");
    await ui.sees("1 failed", verdictOf(page));
    await audit(page, "a failure");
  });
}
