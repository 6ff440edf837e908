// What is shown of a result: the content unaltered, a status that is true, and a way on from a failure.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { openWithTool } from "./calling.mjs";
import { openAlpha } from "./page.mjs";

const runWithContent = (ui, ...content) => ui.run("verbatim", { result: JSON.stringify({ content }) });

test("text is shown as it is, until the user or a MIME type says that it is Markdown or JSON", async (t) => {
  const { ui } = await openAlpha(t);
  const python = "# Sizes\ndef __init__(self):\n    return 2*3*4\n";
  const json = '{"b": 1.0, "2": "x", "b": 2 /* twice */}';
  const resource = (mimeType, text) => ({ type: "resource", resource: { uri: "note://a", mimeType, text } });
  await runWithContent(
    ui,
    { type: "text", text: python },
    { type: "text", text: json },
    resource("application/json", json),
    resource("text/markdown; charset=utf-8", "All **well**."),
    resource("application/json", '{"id": 12345678901234567891}'),
  );
  await ui.sees("well", ui.result.locator("strong"));
  await ui.sees("12345678901234567891", ui.result.locator(".json-tree"));
  assert.deepEqual(await ui.result.locator("pre").allTextContents(), [python, json, json]);

  await ui.press("Markdown");
  await ui.sees("Sizes", ui.result.locator(".markdown"));
  await ui.press("Tree");
  await ui.sees("The tree is not exactly the text", ui.result);
});

test("a tool's description is shown as it is", async (t) => {
  const description = "Finds **/*.py and **/*.js, but not __init__.";
  const { page, ui } = await openWithTool(t, { description });
  await ui.sees(description, page.getByRole("region", { name: "Arguments" }).locator("p"));
});

test("a result that breaks the tool's output schema is not called ok", async (t) => {
  const outputSchema = { type: "object", properties: { total: { type: "integer" } } };
  const { page, ui } = await openWithTool(t, { outputSchema });
  await ui.press("Run");
  await ui.sees("It has no structured content", ui.result);
  assert.equal(await ui.result.getByText("ok", { exact: true }).count(), 0);

  const result = JSON.stringify({ content: [], structuredContent: { total: "many" } });
  await ui.replyWith("call", { result, error: null, duration_ms: 1 });
  await ui.press("Run");
  await ui.sees("total: Must be a whole number", ui.result);
  await audit(page, "an invalid result");
});

test("a resource that changed after it was read says so, also if it changed while out of view", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "resources");
  await ui.press("Subscribe");
  await page.getByRole("button", { name: "Unsubscribe" }).waitFor();
  await ui.press("Read");
  await ui.sees("note://today of alpha", ui.result);
  await ui.openTool("alpha", "echo");
  await hub.call("alpha", "touch", { uri: "note://today" });
  await ui.go("servers", "alpha", "resources");
  await ui.sees("out of date", ui.result);
  assert.equal(await ui.result.getByText("ok", { exact: true }).count(), 0);
  await audit(page, "a changed resource");
  await ui.press("Read again");
  await ui.result.getByText("ok", { exact: true }).waitFor();
});

test("subscriptions are listed, and can be ended from the list", async (t) => {
  const { page, servers, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "resources", "page://{title}");
  await ui.fill("title", "one");
  await ui.press("Subscribe");
  const list = page.getByRole("region", { name: "Subscriptions" });
  await ui.sees("page://one", list);
  await ui.fill("title", "two");
  await ui.press("End the subscription to page://one");
  await servers.alpha.untilReceived("resources/unsubscribe");
  await list.waitFor({ state: "detached" });
  await ui.press("Undo");
  await ui.sees("page://one", list);
});

test("base64 content can be read if it is text, and saved byte for byte", async (t) => {
  const { page, ui } = await openAlpha(t);
  const bytes = Buffer.from([0, 255, 128, 10]);
  const blob = (uri, content) => ({ type: "resource", resource: { uri, blob: content.toString("base64") } });
  await runWithContent(
    ui,
    blob("file:///notes/caf%C3%A9.txt", Buffer.from("Grüße")),
    blob("file:///data.bin", bytes),
    { type: "image", mimeType: "image/png", data: bytes.toString("base64") },
    { type: "audio", mimeType: "audio/wav", data: "not base64!" },
  );
  await ui.sees("Grüße", ui.result);
  await ui.sees("is not valid base64", ui.result);
  for (const name of ["data.bin", "image.png"]) {
    const [saved] = await Promise.all([page.waitForEvent("download"), ui.press(`Save as ${name}`)]);
    assert.equal(saved.suggestedFilename(), name);
    assert.deepEqual(readFileSync(await saved.path()), bytes);
  }
  await audit(page, "base64 content");
});

test("a call that fails has its remedy beside it", async (t) => {
  const { hub, page, ui } = await openAlpha(t);
  await ui.run("fail");
  await ui.press("Show log", ui.result);
  await page.getByRole("log", { name: "Log" }).waitFor();

  await hub.api("change_server", { name: "alpha", set: { disabled: true } });
  await ui.run("echo", { text: "at last" });
  await ui.press("Enable alpha", ui.result);
  await ui.result.getByRole("button", { name: "Enable alpha" }).waitFor({ state: "detached" });
  await ui.press("Run");
  await ui.sees("at last", ui.result);
});
