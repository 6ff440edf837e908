// Approvals: a client's call of a tool under `ask_tools` waits for the user's yes or no.

import assert from "node:assert/strict";
import { test } from "node:test";
import { errorTextOf, FORM, serving, textOf, until } from "../rig/index.mjs";
import { recorded } from "./recorded.mjs";

/**
 * Serves `alpha` with a client, and listens to the hub's events as a window does, so that the user can be asked.
 * `nextApproval()` waits for the next call that needs a yes, and `decide(decision)` also answers it.
 */
async function servingWithWindow(t, ...flagsAndKeys) {
  const { home, hub, alpha } = await serving(t, { alpha: flagsAndKeys });
  const events = await hub.events();
  const client = await hub.client({ name: "cursor" });
  async function nextApproval() {
    const event = await events.next(({ type }) => type === "approval");
    return event.approval;
  }
  async function decide(decision) {
    const { id } = await nextApproval();
    await hub.api("decide", { id, decision });
  }
  return { home, hub, alpha, events, client, nextApproval, decide };
}

test("a call waits for the user, who allows it once and denies the next", async (t) => {
  const { home, hub, alpha, client, nextApproval, decide } = await servingWithWindow(t, { ask_tools: ["echo"] });
  const first = client.text("alpha__echo", { text: "hi" });
  const { id, client: who, server, tool, arguments: given } = await nextApproval();
  assert.deepEqual([who, server, tool, given], ["cursor", "alpha", "echo", '{"text":"hi"}']);
  assert.equal(await client.text("alpha__reflect"), "{}");
  assert.equal(await hub.text("alpha", "echo", { text: "the user's own" }), "the user's own");
  assert.equal(alpha.calls("echo").length, 1);
  await hub.api("decide", { id, decision: "once" });
  assert.equal(await first, "hi");
  await assert.rejects(hub.api("decide", { id, decision: "once" }), { code: "not_found" });

  const [second] = await Promise.all([client.call("alpha__echo"), decide("deny")]);
  assert.match(errorTextOf(second), /denied: the user did not allow it/);
  assert.equal(alpha.calls("echo").length, 2);
  assert.equal((await recorded(home)).at(-1).outcome, "denied");
});

for (const [before, after] of [
  [["echo", "fail"], ["fail"]],
  [["*"], ["*", "!echo"]],
]) {
  test(`"always" turns ask_tools ${before} into ${after}, and lets no call go on that the user has not seen`, async (t) => {
    const { home, hub, client, nextApproval, decide } = await servingWithWindow(t, { ask_tools: before });
    const calls = ["a", "b"].map((text) => client.text("alpha__echo", { text }));
    const { id } = await nextApproval();
    await decide("always");
    await Promise.race(calls);
    assert.equal((await hub.api("list_approvals")).length, 1);
    await hub.api("decide", { id, decision: "once" });
    assert.deepEqual(await Promise.all(calls), ["a", "b"]);
    assert.deepEqual(JSON.parse(home.saved).mcpServers.alpha.ask_tools, after);
    assert.equal(await client.text("alpha__echo", { text: "c" }), "c");

    client.beginCall("alpha__fail");
    assert.equal((await nextApproval()).tool, "fail");
    assert.equal((await hub.api("list_approvals")).length, 1);
  });
}

test("with nobody to ask, or no answer in time, the call is denied and the model is told why", async (t) => {
  const { hub, alpha } = await serving(t, { alpha: [{ ask_tools: ["*"], ask_timeout_s: 0.2 }] });
  const client = await hub.client();
  assert.match(errorTextOf(await client.call("alpha__echo")), /approval, and the Patchbay app is not running/);
  await hub.events();
  assert.match(errorTextOf(await client.call("alpha__echo")), /no answer in 200ms/);
  assert.deepEqual(await hub.api("list_approvals"), []);
  assert.deepEqual(alpha.calls("echo"), []);
});

test("waiting for the user is not counted against the call's timeout or duration", async (t) => {
  const { home, hub, client, nextApproval } = await servingWithWindow(t, { ask_tools: ["echo"], call_timeout_s: 2 });
  await hub.api("start_server", { name: "alpha" });
  const call = client.call("alpha__echo", { text: "late" });
  const { id } = await nextApproval();
  assert.match(errorTextOf(await client.call("alpha__wait")), /did not answer/);
  await hub.api("decide", { id, decision: "once" });
  assert.equal(textOf(await call), "late");
  const [timedOut, allowed] = await recorded(home);
  assert.ok(allowed.duration_ms < timedOut.duration_ms);
});

test("a call that its client cancels no longer waits for approval, and is recorded as cancelled", async (t) => {
  const { home, hub, client, events, nextApproval } = await servingWithWindow(t, { ask_tools: ["echo"] });
  const call = client.beginCall("alpha__echo");
  const { id } = await nextApproval();
  await call.cancel();
  await events.next((event) => event.type === "approval_closed" && event.id === id);
  assert.deepEqual(await hub.api("list_approvals"), []);
  assert.equal((await until("the record", async () => (await recorded(home))[0])).outcome, "cancelled");
});

test("an approval covers one retry of the paused call, and no other call that carries its requestState", async (t) => {
  const { hub, alpha, decide } = await servingWithWindow(t, "--era=modern", { ask_tools: ["*"] });
  const client = await hub.client({ era: "modern" });
  const other = await hub.client({ era: "modern", name: "other" });
  const call = { name: "alpha__ask", arguments: FORM };
  const [{ result }] = await Promise.all([client.request("tools/call", call), decide("once")]);
  const retry = { ...call, requestState: result.requestState, inputResponses: { question: { action: "decline" } } };
  const assertNeedsNewApproval = async (caller, params) => {
    const [denied] = await Promise.all([caller.result("tools/call", params), decide("deny")]);
    assert.match(errorTextOf(denied), /did not allow/);
  };

  await assertNeedsNewApproval(client, { ...retry, arguments: { ...FORM, more: true } });
  await assertNeedsNewApproval(client, { ...retry, name: "alpha__echo" });
  await assertNeedsNewApproval(other, retry);
  assert.match(textOf(await client.result("tools/call", retry)), /decline/);
  await assertNeedsNewApproval(client, retry);
  assert.equal(alpha.received("tools/call").length, 2);
});
