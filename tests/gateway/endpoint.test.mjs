// Streamable HTTP at /mcp: tokens, sessions, and requests that are wrong.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import { test } from "node:test";
import { filesContaining } from "../rig/files.mjs";
import { withTimeout, MODERN, metaKey, scratchHome, serving, until } from "../rig/index.mjs";
import { modernHeaders } from "../rig/transports.mjs";

const request = (id, method, params) => ({ jsonrpc: "2.0", id, method, params });
const PING = request(1, "ping");
const initialize = (protocolVersion = "2025-11-25") =>
  request(1, "initialize", { protocolVersion, capabilities: {}, clientInfo: { name: "test", version: "1" } });
const modern = (method, params, revision = MODERN) =>
  request(1, method, {
    ...params,
    _meta: { [metaKey("protocolVersion")]: revision, [metaKey("clientCapabilities")]: {} },
  });

/** Sends `body` in the client's session. */
const post = (hub, client, body, headers) =>
  hub.http("POST", "/mcp", { headers: { ...client.transport.headers, ...headers }, body });

test("a missing or unknown token gets 401", async (t) => {
  const { hub } = await serving(t, { alpha: [] });
  const good = await hub.token();
  for (const path of ["/mcp", "/mcp/alpha"]) {
    for (const token of [undefined, "guess", good.slice(0, -1), `${good}0`]) {
      assert.equal((await hub.http("POST", path, { token, body: initialize() })).status, 401, `${path} with ${token}`);
    }
    assert.equal((await hub.http("POST", path, { token: good, body: initialize() })).status, 200);
  }
});

test("--allow-anonymous waives the token on the /mcp routes alone", async (t) => {
  const { hub } = await serving(t, { alpha: [] }, { args: ["--allow-anonymous"] });
  assert.equal(await (await hub.client({ token: "" })).text("alpha__echo", { text: "in" }), "in");
  assert.equal(await (await hub.client({ token: "", path: "/mcp/alpha" })).text("echo", { text: "in" }), "in");
  assert.equal((await hub.http("GET", "/events")).status, 401);
});

test("a token is made with or without a hub, printed alone, and stored only as a hash", async (t) => {
  const home = scratchHome(t);
  const early = await home.ok("token", "create", "early");
  const hub = await home.serve({});
  const late = await home.ok("token", "create", "late");
  assert.notEqual(early, late);

  const listing = await home.ok("token", "list");
  assert.match(listing, /early.*late/s);
  for (const printed of [early, late]) {
    assert.match(printed, /^\S{32,}\n$/);
    const token = printed.trim();
    await hub.client({ token });
    assert.ok(!listing.includes(token));
    assert.deepEqual(filesContaining(home.state, token), []);
  }
});

test("revoking a token shuts its client out at once, open streams included, and no other client", async (t) => {
  const { home, hub } = await serving(t, {});
  const revoked = await hub.client({ name: "revoked" });
  const other = await hub.client({ name: "other" });
  const feed = await hub.publicEvents(await hub.token("listener", { events: true }));

  await home.ok("token", "revoke", "revoked");
  await assert.rejects(revoked.request("ping"), { status: 401 });
  await home.ok("token", "revoke", "listener");
  await until("their streams to end", () => !revoked.transport.isStreaming && !feed.isOpen);
  assert.deepEqual(await other.result("ping"), {});
});

test("a client gets the revision that it asks for, or the newest legacy revision if that is unknown", async (t) => {
  const { hub } = await serving(t, {});
  for (const revision of ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]) {
    assert.equal((await hub.client({ revision })).handshake.protocolVersion, revision);
  }
  assert.equal((await hub.client({ revision: "2025-01-01" })).handshake.protocolVersion, "2025-11-25");
});

test("a session is tied to its token, and is 404 once deleted", async (t) => {
  const { hub } = await serving(t, {});
  const client = await hub.client();
  const asAnother = { authorization: `Bearer ${await hub.token("another")}` };

  for (const verb of ["POST", "GET", "DELETE"]) {
    const headers = { ...client.transport.headers, ...asAnother };
    assert.equal(
      (await hub.http(verb, "/mcp", { headers, body: verb === "POST" ? PING : undefined })).status,
      404,
      verb,
    );
  }
  assert.equal((await post(hub, client, PING, { "mcp-session-id": undefined })).status, 400);
  assert.equal((await post(hub, client, PING, { "mcp-session-id": "made-up" })).status, 404);
  assert.equal((await post(hub, client, PING)).status, 200);

  await client.close();
  assert.equal((await post(hub, client, PING)).status, 404);
});

test("an idle session expires, and one with an open stream does not", async (t) => {
  // A session is also idle between its handshake and the opening of its stream, so the time must not be too short.
  const { hub } = await serving(t, {}, { settings: { session_idle_s: 4 } });
  const listening = await hub.client({ name: "listening" });
  const idle = await hub.client({ name: "idle" });
  idle.transport.drop();

  const clients = async () => (await hub.api("list_clients")).sessions.map(({ client }) => client);
  await until("the hang-up to be noticed", async () => !(await clients()).includes("idle"));
  // After a request, a client with no stream is listed for longer than its session lasts here.
  assert.equal((await post(hub, idle, PING)).status, 200);
  await until("the idle session to expire", async () => !(await clients()).includes("idle"));
  assert.equal((await post(hub, idle, PING)).status, 404);
  assert.equal((await post(hub, listening, PING)).status, 200);
});

test("a notification gets 202, and an unknown server 404", async (t) => {
  const { hub } = await serving(t, {});
  const { status, text } = await post(hub, await hub.client(), { jsonrpc: "2.0", method: "notifications/vendor" });
  assert.deepEqual([status, text], [202, ""]);
  assert.equal((await hub.http("POST", "/mcp/nobody", { token: await hub.token(), body: initialize() })).status, 404);
});

test("a malformed request gets the status and error that the protocol names, and the session goes on", async (t) => {
  const { hub } = await serving(t, {});
  const client = await hub.client();
  for (const [body, code] of [
    ['{"jsonrpc": "2.0", "id": 1, "meth', -32700],
    ["", -32700],
    ["42", -32600],
    [{ jsonrpc: "2.0" }, -32600],
    [{ jsonrpc: "2.0", id: 1, method: 7 }, -32600],
  ]) {
    const { status, json } = await post(hub, client, body);
    assert.deepEqual([status, json?.error.code], [400, code], JSON.stringify(body));
  }
  assert.equal((await post(hub, client, PING, { "mcp-protocol-version": "1999-12-31" })).status, 400);
  assert.equal((await post(hub, client, PING, { "content-type": "text/plain" })).status, 415);
  assert.equal((await hub.http("PUT", "/mcp", { headers: client.transport.headers, body: PING })).status, 405);
  assert.equal((await client.request("vendor/unheard-of")).error.code, -32601);
  assert.equal((await client.request("tools/call", {})).error.code, -32602);
  assert.equal((await client.request("tools/call", { name: "nobody__nothing" })).error.code, -32602);
});

test("a body over 64 MiB gets 413, and its sender no broken pipe", async (t) => {
  const { hub } = await serving(t, {});
  const client = await hub.client();
  const body = JSON.stringify(request(1, "ping", { filler: "x".repeat(96 << 20) }));

  for (const framing of [{ "content-length": body.length }, { "transfer-encoding": "chunked" }]) {
    const headers = { ...client.transport.headers, ...framing, "content-type": "application/json" };
    const posting = http.request(hub.url("/mcp"), { method: "POST", headers }).end(body);
    const [[response]] = await withTimeout(
      "the refusal",
      Promise.all([once(posting, "response"), once(posting, "finish")]),
    );
    assert.equal(response.resume().statusCode, 413);
  }
  assert.deepEqual(await client.result("ping"), {});
});

test("a batch is answered in 2025-03-26, and refused in the revisions without batches", async (t) => {
  const { hub } = await serving(t, {});
  const batch = [request(1, "ping"), { jsonrpc: "2.0", method: "notifications/vendor" }, request("two", "ping")];

  const old = await hub.client({ revision: "2025-03-26" });
  const replies = (await post(hub, old, batch)).json;
  assert.deepEqual(new Set(replies.map(({ id }) => id)), new Set([1, "two"]));
  assert.equal((await post(hub, old, [])).json.error.code, -32600);

  const { status, json } = await post(hub, await hub.client({ revision: "2025-06-18" }), batch);
  assert.deepEqual([status, json.error.code], [400, -32600]);
});

test("2026-07-28 is served on the same URL without a session", async (t) => {
  const { hub } = await serving(t, {});
  const client = await hub.client({ era: "modern" });
  assert.ok(client.handshake.supportedVersions.includes(MODERN));
  assert.equal(client.transport.session, undefined);

  const { resultType, ttlMs, cacheScope } = await client.result("tools/list");
  assert.deepEqual([resultType, typeof ttlMs, cacheScope], ["complete", "number", "private"]);
});

test("a wrong request of 2026-07-28 gets the status and error that its revision names", async (t) => {
  const { hub } = await serving(t, { alpha: [] });
  const token = await hub.token();
  const echo = modern("tools/call", { name: "alpha__echo" });
  const withoutCapabilities = request(1, "tools/list", { _meta: { [metaKey("protocolVersion")]: MODERN } });

  for (const [body, headers, status, code] of [
    [echo, { "mcp-method": "tools/list" }, 400, -32020],
    [echo, { "mcp-name": "alpha__crash" }, 400, -32020],
    [echo, { "mcp-name": undefined }, 400, -32020],
    [modern("tools/list", {}, "2099-01-01"), {}, 400, -32022],
    [withoutCapabilities, {}, 400, -32602],
    [modern("vendor/unheard-of"), {}, 404, -32601],
    [modern("ping"), {}, 404, -32601],
  ]) {
    const answer = await hub.http("POST", "/mcp", { token, body, headers: { ...modernHeaders(body), ...headers } });
    assert.deepEqual([answer.status, answer.json.error?.code], [status, code], JSON.stringify([body, headers]));
  }
});
