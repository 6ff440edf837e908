// The form of a call: it runs what is on screen, once, with the values that were typed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { clickTwice, hasFocus, openWithTool } from "./calling.mjs";
import { openAlpha } from "./page.mjs";

const string = { type: "string" };
const objectOf = (properties, required = []) => ({ type: "object", properties, required });
const listOf = (items) => ({ type: "array", items });

const openForm = (t, inputSchema, options) => openWithTool(t, { inputSchema }, options);
const field = (page, label) => page.getByLabel(label, { exact: true });
const argumentsSent = (server, tool) => server.calls(tool).map(({ params }) => params.arguments);

test("Ctrl+Enter in the filter goes to the tool that was searched for, and runs nothing", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.run("echo", { text: "once" });
  await ui.sees("once", ui.result);
  await page.getByRole("button", { name: "Run", exact: true }).click({ trial: true });
  await field(page, "Filter servers").press("Control+Enter");
  await field(page, "Filter tools").fill("no such tool");
  await page.keyboard.press("Control+Enter");
  await field(page, "Filter tools").fill("regional");
  await page.keyboard.press("Control+Enter");
  await hasFocus(field(page, "region"));
  await page.keyboard.type("north");
  await page.keyboard.press("Control+Enter");
  await ui.sees("north", ui.result);
  assert.equal(servers.alpha.calls("echo").length, 1);
  assert.deepEqual(argumentsSent(servers.alpha, "regional"), [{ region: "north" }]);
});

test("no other tool takes the place of one that the server does not have", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "tools", "gone");
  await ui.sees("alpha has no tool named gone");
  assert.equal(await page.getByRole("button", { name: "Run", exact: true }).count(), 0);
});

test("a result says when the arguments beside it were edited since, and can put them back", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.run("echo", { text: "first" });
  await ui.sees("first", ui.result);
  await ui.fill("text", "second");
  await ui.sees("You have edited the arguments since", ui.result);
  await audit(page, "a result of earlier arguments");
  await ui.press("Put them back");
  await ui.result.getByText("You have edited").waitFor({ state: "detached" });
  assert.equal(await field(page, "text").inputValue(), "first");
});

test("what is typed after Add item or Fill in goes into the new field", async (t) => {
  const { page, servers, ui } = await openForm(
    t,
    objectOf({ names: listOf(string), home: objectOf({ city: string }) }),
  );
  await ui.press("Add item to names");
  await page.keyboard.type("Rob and Dirk");
  await ui.press("Fill in home");
  await page.keyboard.type("Cadiz");
  await ui.press("Add item to names");
  await ui.press("Remove names 2");
  await page.keyboard.type("d2");
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ names: ["Rob and Dirk"], home: { city: "Cadiz" } }]);
});

test("a removed item can be put back in its place, and later edits stay", async (t) => {
  const { page, servers, ui } = await openForm(t, objectOf({ names: listOf(string), note: string }));
  for (const name of ["Ann", "Bob"]) {
    await ui.press("Add item to names");
    await page.keyboard.type(name);
  }
  await ui.press("Remove names 1");
  await ui.fill("note", "later");
  await ui.press("Undo");
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ names: ["Ann", "Bob"], note: "later" }]);
});

test("the JSON editor marks what breaks the tool's schema", async (t) => {
  const { page, ui } = await openForm(t, objectOf({ size: { type: "integer" } }));
  await ui.press("JSON");
  await ui.fill("Arguments as JSON", '{"size": "large"}');
  assert.equal(await page.locator(".cm-lintRange-warning").textContent(), '"large"');
});

test("a second click on Run neither cancels the call nor repeats it", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await page.clock.install();
  const run = page.getByRole("button", { name: "Run", exact: true });
  await ui.openTool("alpha", "wait");
  await ui.fill("gate", "go");
  await ui.fill("text", "finished");
  await clickTwice(run, () => servers.alpha.calls("wait").length > 0);
  servers.alpha.open("go");
  await ui.sees("finished", ui.result);

  await ui.openTool("alpha", "echo");
  await ui.fill("text", "quick");
  await clickTwice(run, () => ui.result.getByText("quick").isVisible());
  await ui.run("echo", { text: "last" });
  await ui.sees("last", ui.result);
  assert.deepEqual(argumentsSent(servers.alpha, "echo"), [{ text: "quick" }, { text: "last" }]);
});

test("neither a second click nor Ctrl+Enter sends an invalid form, but Run anyway does", async (t) => {
  const { page, servers, ui } = await openForm(t, objectOf({ path: string, note: string }, ["path"]));
  await page.clock.install();
  await clickTwice(page.getByRole("button", { name: "Run", exact: true }), () =>
    page.getByText("Required", { exact: true }).isVisible(),
  );
  await hasFocus(field(page, "path"));
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("Control+Enter");
  await ui.fill("note", "on purpose");
  await ui.press("Run anyway");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ note: "on purpose" }]);
});

test("Enter adds no line break to a field of one line, and Shift+Enter does", async (t) => {
  const { page, servers, ui } = await openForm(t, objectOf({ path: string, content: string }));
  await field(page, "path").pressSequentially("notes.txt\n");
  await ui.sees("starts a new line");
  await field(page, "content").pressSequentially("one");
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("two\nthree");
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ path: "notes.txt", content: "one\ntwo\nthree" }]);
});

test("an empty text and null can be entered", async (t) => {
  const schema = objectOf({ text: string, limit: { type: ["integer", "null"] } }, ["text", "limit"]);
  const { page, servers, ui } = await openForm(t, schema);
  await ui.press("Send empty text as text");
  await ui.press("Send null as limit");
  await audit(page, "an empty text and null");
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ text: "", limit: null }]);
});

test("a number may be typed as people write it", async (t) => {
  const number = { type: "number" };
  const { page, servers, ui } = await openForm(t, objectOf({ a: number, b: number, c: number, d: number }));
  for (const [name, text] of Object.entries({ a: ".5", b: "-.25", c: "+3.", d: "007" })) {
    await field(page, name).pressSequentially(text);
    assert.equal(await field(page, name).inputValue(), text);
  }
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ a: 0.5, b: -0.25, c: 3, d: 7 }]);
});

test("only a credential is concealed and forgotten, not the name of a page or a row", async (t) => {
  const ordinary = ["page_token", "sort_key", "tokenName", "issueKey"];
  const properties = Object.fromEntries([...ordinary, "api_key"].map((name) => [name, string]));
  const { page, ui } = await openForm(t, objectOf(properties));
  await page.locator("input[type=password]").first().waitFor();
  assert.equal(await page.locator("input[type=password]").count(), 1);
  for (const name of Object.keys(properties)) await ui.fill(name, "typed-value");
  await ui.press("Run");
  await page.waitForFunction(() => JSON.stringify(localStorage).includes("typed-value"));
  await page.reload();
  for (const name of ordinary) assert.equal(await field(page, name).inputValue(), "typed-value");
  assert.equal(await field(page, "api_key").inputValue(), "");
});

test("a key of several lines keeps them when it is pasted into a concealed field", async (t) => {
  const options = { permissions: ["clipboard-read", "clipboard-write"] };
  const { page, servers, ui } = await openForm(t, objectOf({ private_key: string }), options);
  await page.evaluate(() => navigator.clipboard.writeText("first\nsecond\n"));
  await page.locator("input[type=password]").press("Control+v");
  await ui.press("Run");
  await servers.alpha.untilCalled("form");
  assert.deepEqual(argumentsSent(servers.alpha, "form"), [{ private_key: "first\nsecond\n" }]);
});

test("comments and long numbers in the JSON outlast an edit in the form", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "reflect");
  await ui.press("JSON");
  await ui.fill("Arguments as JSON", '{\n  // the guild\n  "count": 1234567890123456789 // not the channel\n}');
  await ui.press("Form");
  await ui.fill("text", "added");
  await ui.press("JSON");
  const form = page.getByRole("region", { name: "Arguments" });
  await ui.sees("// the guild", form);
  await ui.sees("// not the channel", form);
  await ui.press("Run");
  assert.match((await ui.sent("call")).params, /\{"count":1234567890123456789,"text":"added"\}/);
});

test("arguments that were never run are not dropped unasked, by a reload or by Reset", async (t) => {
  const { page, ui } = await openAlpha(t);
  const asksBeforeLeaving = () => page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
  await ui.openTool("alpha", "echo");
  await ui.fill("text", "an hour of work");
  await ui.press("Reset the arguments");
  await ui.press("Undo");
  assert.equal(await field(page, "text").inputValue(), "an hour of work");
  assert.equal(await asksBeforeLeaving(), true);
  await ui.press("Run");
  await ui.sees("an hour of work", ui.result);
  assert.equal(await asksBeforeLeaving(), false);
});

test("what is wrong with a field is said in plain words, also inside a field of JSON", async (t) => {
  const properties = {
    day: { ...string, format: "date" },
    code: { ...string, pattern: "^[A-Z]+$" },
    size: { type: "integer", minimum: 1 },
    labels: { type: "object", additionalProperties: string },
  };
  const { ui } = await openForm(t, objectOf(properties));
  const values = { day: "tomorrow", code: "abc", size: "0", labels: '{"team": 7}' };
  for (const [name, text] of Object.entries(values)) await ui.fill(name, text);
  await ui.press("Run");
  await ui.sees("Must be a date, such as 2030-01-31");
  await ui.sees("Must match the pattern ^[A-Z]+$");
  await ui.sees("Must be at least 1");
  await ui.sees("team: Must be text");
});

test("choosing a tool in the palette puts the focus in its form", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).fill("regional");
  await ui.dialog.getByRole("option", { name: "regional" }).waitFor();
  await page.keyboard.press("Enter");
  await hasFocus(field(page, "region"));
});

test("nested fields stay wide enough to type in at 900 by 600", async (t) => {
  const nest = (name, inner) => objectOf({ [name]: listOf(inner) });
  const schema = nest("teams", nest("people", nest("pets", nest("tricks", string))));
  const { page, ui } = await openForm(t, schema, { viewport: { width: 900, height: 600 } });
  for (const name of ["teams", "people", "pets", "tricks"]) await ui.press(`Add item to ${name}`);
  const { width } = await field(page, "tricks 1").boundingBox();
  assert.ok(width >= 140, `the field is ${width} px wide`);
  await audit(page, "nested fields");
});

test("JSON that is pasted outside the fields becomes the arguments, and only servers open Import", async (t) => {
  const { page, ui } = await openAlpha(t);
  const paste = (text) =>
    page.evaluate((pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  await ui.openTool("alpha", "echo");
  await ui.fill("text", "typed");
  await paste('{"text": "pasted"}');
  await ui.sees("What you pasted has replaced the arguments");
  assert.equal(await ui.valueOf("text"), "pasted");
  await ui.press("Undo");
  assert.equal(await ui.valueOf("text"), "typed");

  await paste("Dear Ann, how are you?");
  await ui.sees("Nothing was pasted");
  assert.equal(await ui.dialog.count(), 0);

  await paste('{"mcpServers": {"wiki": {"command": "wiki-mcp"}}}');
  await ui.sees("wiki-mcp", ui.dialog);
  assert.equal(await ui.valueOf("text"), "typed");
});
