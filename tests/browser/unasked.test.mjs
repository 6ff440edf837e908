// Questions and approvals, which arrive while the user is doing something else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { errorTextOf, until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { actTwice, clickTwice, hasFocus } from "./calling.mjs";
import { openAlpha, openUi } from "./page.mjs";

const GO_TO_CARD = "Control+Shift+A";

/** Has `alpha` put a question, and gives the answer that it gets. */
async function ask(hub, message, properties = {}) {
  const params = { message, requestedSchema: { type: "object", properties } };
  return JSON.parse(await hub.text("alpha", "ask", { method: "elicitation/create", params })).result;
}

const untilReady = (page, name) => page.getByRole("button", { name, exact: true }).click({ trial: true });

/** Opens the UI with two calls that wait for approval, whose texts are "first" and "second". */
async function openWithTwoApprovals(t) {
  const serversOf = (home) => ({ alpha: home.scripted("alpha", { ask_tools: ["echo"], ask_timeout_s: 500 }) });
  const opened = await openUi(t, serversOf, { start: ["alpha"] });
  const { hub, page, ui } = opened;
  await ui.openTool("alpha", "reflect");
  await page.clock.install();
  const client = await hub.client();
  const first = client.call("alpha__echo", { text: "first" });
  await ui.sees("first", ui.dialog);
  const second = client.call("alpha__echo", { text: "second" });
  await ui.sees("1 more waiting", ui.dialog);
  await untilReady(page, "Allow once");
  return { ...opened, first, second, showsSecond: () => ui.dialog.getByText('"second"').isVisible() };
}

test("a question takes neither the focus nor the Ctrl+Enter of the form that is being filled in", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  const text = page.getByLabel("text", { exact: true });
  await text.pressSequentially("my ");
  const answer = ask(hub, "Delete all 120 records?");
  await untilReady(page, "Send");
  await page.keyboard.type("own");
  await page.keyboard.press("Control+Enter");
  await ui.sees("my own", ui.result);
  assert.equal((await hub.api("list_questions", {})).length, 1);
  await audit(page, "a question");

  await page.keyboard.press(GO_TO_CARD);
  await page.keyboard.press("Escape");
  assert.deepEqual(await answer, { action: "cancel" });
  await hasFocus(text);
});

test("a question is answered from the keyboard above an open dialog, which keeps what was typed", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.press("Add server");
  const name = ui.dialog.getByLabel("Name", { exact: true });
  await name.fill("mine");
  const answer = ask(hub, "Where to?", { city: { type: "string" } });
  await untilReady(page, /has a question/);
  await hasFocus(name);
  await page.keyboard.press(GO_TO_CARD);
  await untilReady(page, "Send");
  await page.keyboard.type("Oslo");
  await page.keyboard.press("Control+Enter");
  assert.deepEqual(await answer, { action: "accept", content: { city: "Oslo" } });
  await hasFocus(name);
  assert.equal(await name.inputValue(), "mine");
});

test("a second Ctrl+Enter for a question does not run the form behind it", async (t) => {
  const { hub, page, servers, ui } = await openAlpha(t);
  await page.clock.install();
  await ui.openTool("alpha", "echo");
  await ui.fill("text", "half typed");
  const answer = ask(hub, "Go on?");
  await untilReady(page, "Send");
  await page.keyboard.press(GO_TO_CARD);
  await actTwice(
    page,
    () => page.keyboard.press("Control+Enter"),
    () => ui.dialog.isHidden(),
  );
  assert.equal((await answer).action, "accept");
  await ui.run("echo", { text: "all typed" });
  await ui.sees("all typed", ui.result);
  assert.equal(servers.alpha.calls("echo").length, 1);
});

test("an Escape that is meant for something else denies no call", async (t) => {
  const { page, ui, first, second } = await openWithTwoApprovals(t);
  await page.keyboard.press("Control+k");
  await page.getByRole("combobox", { name: "Search" }).waitFor();
  await page.keyboard.press("Escape");
  await page.keyboard.press("Escape");
  await ui.press("Allow always");
  assert.equal((await first).content[0].text, "first");
  await ui.sees('"second"', ui.dialog);
  await ui.press("Allow once");
  assert.equal((await second).content[0].text, "second");
});

test("two clicks on Deny deny one call", async (t) => {
  const { page, ui, first, second, showsSecond } = await openWithTwoApprovals(t);
  await ui.sees(/If you do not answer within .* the call is denied/, ui.dialog);
  await audit(page, "an approval");
  await clickTwice(page.getByRole("button", { name: "Deny" }), showsSecond);
  assert.match(errorTextOf(await first), /did not allow/);
  await ui.press("Allow once");
  assert.equal((await second).content[0].text, "second");
});

for (const key of ["Enter", "Escape"]) {
  test(`${key} twice on Deny denies one call`, async (t) => {
    const { page, ui, first, second, showsSecond } = await openWithTwoApprovals(t);
    await page.getByRole("button", { name: "Deny" }).focus();
    await actTwice(page, () => page.keyboard.press(key), showsSecond);
    assert.match(errorTextOf(await first), /did not allow/);
    await ui.press("Allow once");
    assert.equal((await second).content[0].text, "second");
  });
}

test("Allow always can be undone", async (t) => {
  const { hub, ui, first, second } = await openWithTwoApprovals(t);
  await ui.press("Deny");
  await first;
  await ui.sees('"second"', ui.dialog);
  await ui.press("Allow always");
  await second;
  await ui.press("Undo");
  await until("echo to ask first again", async () => /"echo"/.test(await hub.api("get_entry", { name: "alpha" })));
});

test("a question sends the default that is chosen, and offers no choice that only looks like it", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  const size = { type: "string", enum: ["small", "large"], default: "small" };
  const answer = ask(hub, "Which size?", { size, wrap: { type: "boolean" } });
  const menu = page.getByLabel("size", { exact: true });
  await menu.selectOption({ label: "large" });
  assert.deepEqual(await menu.locator("option").allTextContents(), ["No answer", "small", "large"]);
  await menu.selectOption({ label: "small" });
  await ui.press("Yes");
  await ui.press("Send");
  assert.deepEqual(await answer, { action: "accept", content: { size: "small", wrap: true } });
});

test("typed answers outlast Escape, Later, and a server that stops waiting", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  const answer = ask(hub, "Why?", { reason: { type: "string" } });
  await untilReady(page, "Send");
  await ui.fill("reason", "a long story");
  await page.keyboard.press("Escape");
  await ui.dialog.waitFor({ state: "hidden" });
  await page.getByRole("button", { name: "alpha has a question" }).click();
  await ui.press("Later");
  await page.getByRole("button", { name: "alpha has a question" }).click();

  const [{ id }] = await hub.api("list_questions", {});
  await hub.api("answer_question", { id, result: '{"action":"decline"}' });
  await answer;
  await ui.sees("no longer waits", ui.dialog);
  assert.equal(await page.getByLabel("reason", { exact: true }).inputValue(), "a long story");
  await ui.press("Discard");
  await ui.dialog.waitFor({ state: "detached" });
});
