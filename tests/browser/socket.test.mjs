// The one WebSocket over which a browser tab talks to the hub.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import WebSocket from "ws";
import { scratchHome, until } from "../rig/index.mjs";
import { openUi } from "./page.mjs";

/** A browser opens six HTTP connections to one address at most. */
const MORE_THAN_SIX = ["a", "b", "c", "d", "e", "f", "g"];

test("with seven calls running, Cancel and other requests do not wait", async (t) => {
  const serversOf = (home) => Object.fromEntries(MORE_THAN_SIX.map((name) => [name, home.scripted(name)]));
  const { servers, ui } = await openUi(t, serversOf, { start: MORE_THAN_SIX });
  for (const name of MORE_THAN_SIX) {
    await ui.openTool(name, "wait");
    await ui.press("Run");
    await servers[name].untilCalled("wait");
  }
  await ui.press("Cancel");
  await until("the server to be told", () => servers.g.received("notifications/cancelled").length > 0);
  assert.deepEqual(servers.a.received("notifications/cancelled"), []);

  await ui.openTool("a", "echo");
  await ui.fill("text", "still answers");
  await ui.press("Run");
  await ui.sees("still answers", ui.result);
});

test("seven tabs all follow the hub", async (t) => {
  const { home, page } = await openUi(t);
  const tabs = [];
  while (tabs.length < MORE_THAN_SIX.length) {
    const tab = await page.context().newPage();
    await tab.goto((await home.ok("open", "--print")).trim());
    await tab.getByText("Welcome to Patchbay").waitFor();
    tabs.push(tab);
  }
  home.save({ late: { command: "late" } });
  for (const tab of tabs) await tab.getByRole("link", { name: "late" }).first().waitFor();
});

test("the socket needs the owner's token, and refuses even an origin that may use the gateway", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve();
  const allowed = "http://127.0.0.1:9";
  home.save({}, { settings: { allowed_origins: [allowed] } });
  // A command has the hub read the file at once.
  await home.ok("status");
  const connect = (token, origin) => new WebSocket(hub.url("/api/socket"), ["patchbay", token], { origin });

  await assert.rejects(once(connect("wrong", hub.url("")), "open"), /401/);
  await assert.rejects(once(connect(await hub.token(), hub.url("")), "open"), /401/);
  await assert.rejects(once(connect(hub.ownerToken, allowed), "open"), /403/);

  const socket = connect(hub.ownerToken, hub.url(""));
  t.after(() => socket.terminate());
  const answers = new Map();
  socket.on("message", (data) => answers.set(JSON.parse(data).id, JSON.parse(data)));
  await once(socket, "open");
  socket.send(JSON.stringify({ id: 1, method: "no_such_request", params: {} }));
  socket.send(JSON.stringify({ id: 2, method: "list_servers", params: {} }));
  await until("both answers", () => answers.has(1) && answers.has(2));
  assert.match(answers.get(1).failure.message, /no_such_request/);
  assert.deepEqual(answers.get(2).reply, []);
});
