// Calling tools, reading resources and getting prompts in the UI.

import assert from "node:assert/strict";
import { test } from "node:test";
import { real, until } from "../rig/index.mjs";
import { openAlpha, openUi } from "./page.mjs";

const ONE_PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const SILENT_WAV = "UklGRigAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQQAAACAgICA";

test("a field left alone is not sent, and the form and the JSON are the same arguments", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.run("reflect", { count: "3" });
  await servers.alpha.untilCalled("reflect");
  await ui.press("JSON");
  assert.deepEqual(JSON.parse(await ui.valueOf("Arguments as JSON")), { count: 3 });
  await ui.fill("Arguments as JSON", '{"text": "from JSON", "extra": [1]}');
  await ui.press("Form");
  assert.equal(await page.getByLabel("text", { exact: true }).inputValue(), "from JSON");
  await ui.press("false");
  await ui.press("Run");
  await servers.alpha.untilCalled("reflect", 2);
  assert.deepEqual(
    servers.alpha.calls("reflect").map(({ params }) => params.arguments),
    [{ count: 3 }, { text: "from JSON", extra: [1], flag: false }],
  );
});

test("nested lists of objects are filled in for a real server, after a warning about what is missing", async (t) => {
  const { hub, page, ui } = await openUi(t, (home) => ({ memory: real.memory(`${home.path}/memory.json`) }), {
    start: ["memory"],
  });
  await ui.openTool("memory", "create_entities");
  await ui.press("Add item to entities");
  await ui.fill("name", "Patchbay");
  await ui.press("Run");
  await page.getByText("Required", { exact: true }).waitFor();
  await page.getByRole("button", { name: "Run anyway" }).waitFor();
  await ui.fill("entityType", "program");
  await ui.press("Add item to observations");
  await ui.fill("observations 1", "has forms");
  await ui.press("Run");
  await ui.sees("has forms", ui.result);
  const { entities } = (await hub.call("memory", "read_graph")).structuredContent;
  assert.deepEqual(entities, [{ name: "Patchbay", entityType: "program", observations: ["has forms"] }]);
});

test("the last arguments are remembered, except for password-like ones and stored secrets", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await hub.api("set_secrets", { values: { door: "open sesame" } });
  await ui.openTool("alpha", "reflect");
  await ui.press("JSON");
  await ui.fill("Arguments as JSON", '{"text": "keep me", "password": "hunter2hunter2", "say": "open sesame!"}');
  await ui.press("Run");
  await page.waitForFunction(() => JSON.stringify(localStorage).includes("keep me"));
  await page.reload();
  assert.deepEqual(JSON.parse(await ui.valueOf("Arguments as JSON")), { text: "keep me" });
});

test("big integers are rounded neither on the way out nor on the way back", async (t) => {
  const { ui } = await openAlpha(t);
  await ui.run("reflect", { count: "9007199254740993" });
  assert.match((await ui.sent("call")).params, /"count":9007199254740993/);

  await ui.run("verbatim", { result: '{"content":[],"structuredContent":{"id":12345678901234567891}}' });
  await ui.sees("12345678901234567891", ui.result);
  await ui.press("Raw");
  await ui.sees('"id": 12345678901234567891', ui.result);
});

test("a call shows its progress, goes on while the user looks elsewhere, and can be cancelled", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.run("count", { steps: "100000", every_ms: "100", text: "counting sheep" });
  await ui.sees("counting sheep", ui.result);
  await ui.run("echo", { text: "meanwhile" });
  await ui.sees("meanwhile", ui.result);
  await ui.openTool("alpha", "count");
  await page.getByRole("progressbar").waitFor();
  await ui.press("Cancel");
  await ui.sees("Cancelled", ui.result);
  await until("the server to be told", () => servers.alpha.received("notifications/cancelled").length > 0);
});

test("each kind of content is shown as what it is", async (t) => {
  const { page, ui } = await openAlpha(t);
  const content = [
    { type: "text", text: "# Report\n\nAll **well**." },
    { type: "image", mimeType: "image/png", data: ONE_PIXEL_PNG },
    { type: "audio", mimeType: "audio/wav", data: SILENT_WAV },
    { type: "resource_link", name: "the notes", uri: "note://today" },
    { type: "hologram", depth: "three metres" },
  ];
  await ui.run("verbatim", { result: JSON.stringify({ content }) });
  await ui.press("Markdown");
  await ui.sees("well", ui.result.locator("strong"));
  await page.waitForFunction(() => document.querySelector("main img")?.naturalWidth === 1);
  await page.waitForFunction(() => document.querySelector("audio")?.readyState > 0);
  await ui.sees("note://today", ui.result);
  await ui.sees("three metres", ui.result);
});

test("a tool's error, a protocol error and a crash each say what they are", async (t) => {
  const { ui } = await openAlpha(t);
  for (const [tool, text] of [
    ["fail", "it failed"],
    ["refuse", "JSON-RPC error -32050"],
    ["crash", "the flux capacitor melted"],
  ]) {
    await ui.run(tool);
    await ui.sees(text, ui.result);
  }
});

test("a 20 MB result is drawn a page at a time", async (t) => {
  const { ui } = await openAlpha(t);
  await ui.run("big", { mebibytes: "20" });
  await ui.sees("21 MB", ui.result);
  for (const view of ["Raw", "Result"]) {
    await ui.press(view);
    await ui.sees("Show more", ui.result);
    assert.ok((await ui.result.textContent()).length < 100_000);
  }
});

test("resources are read and followed, and templates and prompts are completed", async (t) => {
  const { hub, page, servers, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "resources");
  await ui.press("Read");
  await ui.sees("note://today of alpha", ui.result);
  await ui.press("Subscribe");
  await page.getByRole("button", { name: "Unsubscribe" }).waitFor();
  assert.equal(servers.alpha.received("resources/subscribe").length, 1);
  await hub.call("alpha", "touch", { uri: "note://today" });
  await ui.sees("note://today", page.getByRole("log"));
  await page.reload();
  await ui.press("Unsubscribe");
  await servers.alpha.untilReceived("resources/unsubscribe");

  await page.getByRole("option", { name: "page" }).click();
  await ui.fill("title", "a b");
  await page.locator("datalist option[value^='a b… for page://']").waitFor({ state: "attached" });
  await ui.press("Read");
  await ui.sees("page://a%20b of alpha", ui.result);

  await ui.go("servers", "alpha", "prompts");
  await ui.fill("who", "you");
  await ui.press("Get");
  await ui.sees("alpha greets you", ui.result);
});

test("a new tool, a log line and a notification appear as they happen", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.openTool("alpha", "echo");
  await hub.call("alpha", "grow");
  await page.getByRole("option", { name: "sprout" }).waitFor();
  await hub.call("alpha", "log", { text: "disk is low", level: "warning" });
  await ui.sees("disk is low", page.getByRole("log", { name: "Events" }));

  await ui.go("servers", "alpha", "logs");
  await ui.sees("disk is low", page.getByRole("log", { name: "Log" }));
  await hub.call("alpha", "stderr", { text: "said later" });
  await ui.sees("said later", page.getByRole("log", { name: "Log" }));
});

test("a server's question is answered by a form, or by opening its address", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const ask = async (params) =>
    JSON.parse(await hub.text("alpha", "ask", { method: "elicitation/create", params })).result;
  await ui.openTool("alpha", "echo");

  const properties = { city: { type: "string", title: "City" }, nights: { type: "integer", default: 2 } };
  const filled = ask({ message: "Where to?", requestedSchema: { type: "object", properties, required: ["city"] } });
  await ui.press("Send");
  await ui.dialog.getByText("Required", { exact: true }).waitFor();
  await ui.fill("City", "Oslo");
  await ui.press("Send");
  assert.deepEqual(await filled, { action: "accept", content: { city: "Oslo", nights: 2 } });

  const byUrl = (url) => ask({ mode: "url", elicitationId: "1", message: "Pay here", url });
  const opened = byUrl(hub.url("/pay"));
  const tab = page.context().waitForEvent("request", (request) => request.url() === hub.url("/pay"));
  await ui.press("Open in browser");
  await tab;
  assert.deepEqual(await opened, { action: "accept" });

  const dismissed = byUrl("file:///notes");
  await ui.sees("will not open it");
  await page.getByRole("button", { name: "Decline" }).click({ trial: true });
  await page.keyboard.press("Control+Shift+A");
  await page.keyboard.press("Escape");
  assert.deepEqual(await dismissed, { action: "cancel" });
});

test("a long log draws only its end until it is scrolled back, and then holds still", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const log = page.getByRole("log", { name: "Log" });
  await ui.go("servers", "alpha", "logs");
  await hub.call("alpha", "stderr", { text: Array.from({ length: 400 }, (_, index) => `line ${index}.`).join("\n") });
  await ui.sees("line 399.", log);
  assert.equal(await log.getByText("line 0.").count(), 0);

  await log.evaluate((element) => element.scrollBy({ top: -200 }));
  await ui.sees("line 0.", log);
  assert.equal(
    await log.evaluate(({ scrollHeight, scrollTop, clientHeight }) =>
      Math.round(scrollHeight - scrollTop - clientHeight),
    ),
    200,
  );
  await hub.call("alpha", "stderr", { text: "the newest" });
  await ui.press("Latest");
  await ui.sees("the newest", log);
  assert.equal(await log.getByText("line 0.").count(), 0);
});

test("the feed names a call's client, and counts a line that repeats", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const client = await hub.client({ name: "zed" });
  for (const text of ["a", "b", "c"]) await client.call("alpha__echo", { text });
  await ui.sees("echo finished, for Zed×3", page.getByRole("log", { name: "Events" }));
});

test("megabytes of JSON in a text are shown as text, and as a tree when that is asked for", async (t) => {
  const { hub, home, page, ui } = await openUi(t, (home) => ({ files: real.filesystem(home.path) }));
  const path = home.write("big.json", `{"id": 12345678901234567891, "padding": "${"x".repeat(3_000_000)}"}`);
  await hub.api("start_server", { name: "files" });
  await ui.openTool("files", "read_text_file");
  await ui.fill("path", path);
  await ui.press("Run");
  await page.getByRole("button", { name: "Text", exact: true, pressed: true }).waitFor();
  await ui.press("Tree");
  await ui.sees("12345678901234567891", ui.result.locator(".json-literal"));
});

test("a field with an error is scrolled into view", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  const properties = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`f${index}`, { type: "string" }]));
  const params = { message: "Tell me all", requestedSchema: { type: "object", properties, required: ["f29"] } };
  const asked = hub.text("alpha", "ask", { method: "elicitation/create", params });
  await ui.press("Send");
  await page.waitForFunction(
    () => document.querySelector(".field-fault")?.getBoundingClientRect().bottom < innerHeight,
  );
  await ui.press("Decline");
  await asked;
});
