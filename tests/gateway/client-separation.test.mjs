// Nothing that belongs to one client reaches another, and nothing reaches a server past the user's rules.

import assert from "node:assert/strict";
import { test } from "node:test";
import { send } from "../rig/http.mjs";
import { FORM, real, SAMPLING, scratchHome, until } from "../rig/index.mjs";
import { caughtUp, gatewayTo } from "./setup.mjs";

const pidOf = async (client) => (await client.json("alpha__whoami")).pid;
const logsOf = (client) => client.notifications("notifications/message").map(({ data }) => data);
const clientsOf = (hub, ...names) => Promise.all(names.map((name) => hub.client({ name })));

test("once a server has asked a client a question, that client keeps the copy and every other client gets its own", async (t) => {
  const { home, hub, alpha } = await gatewayTo(t, { alpha: [] });
  const [alice, bob] = await clientsOf(hub, "alice", "bob");
  const shared = await pidOf(alice);
  await alice.call("alpha__ask", FORM);
  assert.equal(await pidOf(alice), shared);
  assert.notEqual(await pidOf(bob), shared);

  bob.beginCall("alpha__wait");
  await alpha.untilCalled("wait");
  assert.equal((await alice.json("alpha__ask", SAMPLING)).result.content.text, "alice");
  assert.deepEqual(bob.asked, []);

  await hub.program.kill("SIGTERM");
  const later = await clientsOf(await home.serve(), "carol", "dave");
  assert.ok((await later[0].names()).includes("alpha__ask"));
  assert.notEqual(
    await pidOf(later[0]),
    await pidOf(later[1]),
    "the next hub remembers that the server asks questions",
  );
});

test("a server's first question, if it comes after its call has ended, is not put to another client that is calling", async (t) => {
  const { hub, alpha } = await gatewayTo(t, { alpha: [] });
  const events = await hub.events();
  const [alice, bob] = await clientsOf(hub, "alice", "bob");
  const shared = await pidOf(alice);
  await alice.call("alpha__ask_later", { ...FORM, gate: "ask" });
  bob.beginCall("alpha__wait");
  await alpha.untilCalled("wait");

  alpha.open("ask");
  await until("the question", () => bob.asked.length || events.seen.some(({ type }) => type === "question"));
  assert.deepEqual([alice.asked, bob.asked], [[], []]);
  assert.equal(await pidOf(alice), shared);
  assert.equal((await bob.json("alpha__ask", SAMPLING)).result.content.text, "bob");
});

test("a question on a copy that others have used is refused, and the client's next call gets a private copy", async (t) => {
  const { hub } = await gatewayTo(t, { alpha: [] });
  const alice = await hub.client({ name: "alice" });
  assert.equal((await alice.json("alpha__ask", SAMPLING)).result.content.text, "alice");
  await hub.call("alpha", "echo");

  assert.match((await alice.json("alpha__ask", SAMPLING)).error.message, /did not come from a client that can answer/);
  assert.equal((await alice.json("alpha__ask", SAMPLING)).result.content.text, "alice");
});

test("what a server logs after a call goes to that caller alone", async (t) => {
  const { hub, alpha } = await gatewayTo(t, { alpha: [] });
  const [alice, bob] = await clientsOf(hub, "alice", "bob");
  await alice.call("alpha__log_later", { text: "for alice", gate: "log" });
  alpha.open("log");
  await alice.hear("notifications/message");
  await caughtUp(hub, bob);
  assert.deepEqual([logsOf(alice), logsOf(bob)], [["for alice"], []]);
});

test("once a process has served two clients, a log that names no call is only in the server's log", async (t) => {
  const { hub, alpha } = await gatewayTo(t, { alpha: [] });
  const [alice, bob] = await clientsOf(hub, "alice", "bob");
  await alice.call("alpha__log_later", { text: "for alice", gate: "log" });
  const waiting = bob.call("alpha__wait", { gate: "go" });
  await alpha.untilCalled("wait");
  alpha.open("log");
  await until("the log", async () => JSON.stringify(await hub.api("get_log", { name: "alpha" })).includes("for alice"));
  alpha.open("go");
  await waiting;
  await caughtUp(hub, alice, bob);
  assert.deepEqual([logsOf(alice), logsOf(bob)], [[], []]);
});

for (const [path, prefix] of [
  ["/mcp/everything", ""],
  ["/mcp", "everything__"],
]) {
  test(`on ${path}, a task of server-everything is for the client that began it`, async (t) => {
    const hub = await scratchHome(t).serve({ everything: real.everything() });
    const alice = await hub.client({ name: "alice", path });
    const bob = await hub.client({ name: "bob", path: "/mcp/everything" });
    await bob.call("echo", { message: "hello" });
    const call = { name: `${prefix}simulate-research-query`, arguments: { topic: "otters" }, task: { ttl: 60000 } };
    const { taskId } = (await alice.result("tools/call", call)).task;

    assert.deepEqual((await bob.result("tasks/list")).tasks, []);
    for (const method of ["tasks/get", "tasks/result", "tasks/cancel"]) {
      await assert.rejects(bob.result(method, { taskId }), { code: -32602, message: "there is no such task" });
    }
    await assert.rejects(bob.result("tasks/get", { taskId: "none", task_id: taskId }), /could be taken for `taskId`/);
    assert.match(JSON.stringify(await alice.result("tasks/result", { taskId })), /otters/);
    const again = await hub.client({ name: "alice", path: "/mcp/everything" });
    assert.equal((await again.result("tasks/list")).tasks[0].taskId, taskId);
    assert.ok(!JSON.stringify(bob.allNotifications).includes(taskId));
  });
}

test("a call that spells its method or tool differently to get past the rules does not reach the server", async (t) => {
  const { home, hub, alpha } = await gatewayTo(t, { alpha: [{ disabled_tools: ["crash"] }] });
  const overStdio = await home.connect({ args: ["--server", "alpha"] });
  const overHttp = await hub.client({ path: "/mcp/alpha" });
  await overHttp.call("whoami");

  await overStdio.transport.send({ method: "tools/call", params: { name: "crash" } });
  const body = { jsonrpc: "2.0", method: "Tools/Call", params: { name: "crash" } };
  assert.equal(
    (await send(hub.port, "POST", "/mcp/alpha", { headers: overHttp.transport.headers, body })).statusCode,
    400,
  );
  for (const method of ["TOOLS/CALL", "tools/call ", "tools.call", "toolſ/call"]) {
    await assert.rejects(overStdio.result(method, { name: "crash" }), { code: -32601 });
  }
  for (const params of [
    { name: "echo", Name: "crash" },
    { name: "echo", ARGUMENTS: {} },
    { name: "CRASH" },
    { name: "crash " },
  ]) {
    await assert.rejects(overStdio.result("tools/call", params), { code: -32602 });
  }

  await overStdio.call("whoami");
  const reached = alpha.journal("message").filter(({ message }) => /call/i.test(message.method));
  assert.deepEqual(
    reached.map(({ message }) => message.params.name),
    ["whoami", "whoami"],
  );
});
