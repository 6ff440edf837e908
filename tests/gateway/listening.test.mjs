// A modern server that cancels, declines or refuses `subscriptions/listen`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serving, until } from "../rig/index.mjs";

const NOTE = "note://today";
const PRIVATE = "page://private";

async function clientOf(t, ...flags) {
  const { hub, alpha } = await serving(t, { alpha: ["--era=modern", ...flags] });
  return { hub, alpha, client: await hub.client({ path: "/mcp/alpha" }) };
}

async function assertIsToldOfNote(client) {
  const update = await until("an update", async () => {
    await client.call("touch", { uri: NOTE });
    return client.notifications("notifications/resources/updated")[0];
  });
  assert.equal(update.uri, NOTE);
}

for (const transport of ["stdio", "http"]) {
  test(`a listen that a server on ${transport} cancels is opened again`, async (t) => {
    const { client } = await clientOf(t, `--transport=${transport}`, "--cancels-listens");
    await client.subscribe(NOTE);
    await client.call("echo");
    await assertIsToldOfNote(client);
  });
}

test("a subscription that the server declines is refused to clients of both eras", async (t) => {
  const { hub, client } = await clientOf(t, `--declines=${PRIVATE}`);
  const attempts = [1, 2].map(() => assert.rejects(client.subscribe(PRIVATE), { message: /does not report changes/ }));
  await Promise.all(attempts);
  await hub.untilLogged("alpha", /does not report changes .*page:..private/);

  const modern = await hub.client({ path: "/mcp/alpha", era: "modern" });
  await modern.listen({ resourceSubscriptions: [PRIVATE, NOTE] });
  const { notifications } = modern.notifications("notifications/subscriptions/acknowledged").at(-1);
  assert.deepEqual(notifications, { resourceSubscriptions: [NOTE] });
});

test("a listen that is refused for one resource gives the server's error, and the others go on", async (t) => {
  const { client } = await clientOf(t, `--refuses-uri=${PRIVATE}`);
  await client.subscribe(NOTE);
  await assert.rejects(client.subscribe(PRIVATE), { code: -32602, message: "That resource is private" });
  await assertIsToldOfNote(client);
});

test("a listen that is refused for a passing reason is tried again", async (t) => {
  const { hub, alpha, client } = await clientOf(t, "--busy-listen");
  await hub.api("start_server", { name: "alpha" });
  await alpha.untilReceived("subscriptions/listen", 2);
  await client.subscribe(NOTE);
  await assertIsToldOfNote(client);
});
