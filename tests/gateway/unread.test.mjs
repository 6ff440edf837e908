// A client on HTTP that asks for large results and does not read them.

import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { send } from "../rig/http.mjs";
import { serving, until } from "../rig/index.mjs";

const bigCall = (id, mebibytes) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name: "big", arguments: { mebibytes } },
});

test("past 256 MiB of unread results a client gets errors for large ones, until it hangs up", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  const slow = await hub.client({ name: "slow", path: "/mcp/alpha" });
  const other = await hub.client({ name: "other", path: "/mcp/alpha" });
  const post = (body) => send(hub.port, "POST", "/mcp/alpha", { headers: slow.wire.headers, body });

  const unread = [];
  const hangUp = () => unread.forEach((response) => response.destroy());
  home.onClose(hangUp);
  for (let id = 100; id < 105; id++) unread.push(await post(bigCall(id, 52)));

  const refused = JSON.parse(await text(await post(bigCall(105, 1))));
  assert.match(refused.error.message, /256 MiB before it were not read in time/);
  assert.equal(await slow.text("echo", { text: "small" }), "small");
  assert.equal((await other.text("big", { mebibytes: 1 })).length, 1 << 19);

  hangUp();
  await until("a large result to come again", async () => JSON.parse(await text(await post(bigCall(106, 1)))).result);
});
