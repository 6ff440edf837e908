// Calls that never reach their server: each is recorded under its word, with a reason that is written for the user.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ERAS, errorTextOf, serving } from "../rig/index.mjs";
import { recorded } from "./recorded.mjs";

const LONG_TOOL = `a_tool_with_a_name_that_has_to_be_shortened_${"x".repeat(20)}`;

/** Gives the client `cursor` the profile `work`, which has `alpha` without two of its tools, and lacks `hidden`. */
async function servingWithProfile(t) {
  const served = await serving(t, { alpha: [`--extra-tools=${LONG_TOOL}`], hidden: [] });
  await served.home.ok("profile", "create", "work");
  await served.home.ok("profile", "add", "work", "alpha", "--except", `whoami,${LONG_TOOL}`);
  await served.home.ok("profile", "assign", "work", "cursor");
  return served;
}

const summaryOf = ({ client, server, tool, outcome }) => `${client} ${server} ${tool} ${outcome}`;

for (const era of ERAS) {
  test(`what a profile keeps from a ${era} client is recorded as refused, by whichever name it was called`, async (t) => {
    const { home, hub, hidden } = await servingWithProfile(t);
    const unrestricted = await hub.client({ name: "zed" });
    const shortenedName = (await unrestricted.names()).find((name) => name.includes("a_tool_with"));
    assert.doesNotMatch(shortenedName, /^alpha__/);

    const client = await hub.client({ name: "cursor", era });
    for (const name of ["hidden__echo", "alpha__whoami", shortenedName]) {
      await assert.rejects(client.call(name, { text: "let me in", password: "hunter2" }), /Unknown tool/);
    }

    const calls = await recorded(home, "--outcome", "refused");
    assert.deepEqual(calls.map(summaryOf), [
      "cursor hidden echo refused",
      "cursor alpha whoami refused",
      `cursor alpha ${LONG_TOOL} refused`,
    ]);
    for (const call of calls) {
      assert.deepEqual(call.arguments, { text: "let me in", password: "••••" });
      assert.match(call.result.message, /^`cursor` was not allowed to use .* its profile `work`/);
    }
    assert.deepEqual(hidden.calls("echo"), []);
  });
}

test("a refused call is recorded in search mode, and at the hidden server's own address", async (t) => {
  const { home, hub } = await servingWithProfile(t);
  const token = await hub.token("bot", { search: true, profile: "work" });
  const searching = await hub.client({ token });
  assert.match(errorTextOf(await searching.call("call_tool", { server: "hidden", tool: "echo" })), /there is no tool/);

  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name: "whoami" } });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  assert.equal((await fetch(hub.url("/mcp/hidden"), { method: "POST", headers, body })).status, 404);

  assert.deepEqual((await recorded(home)).map(summaryOf), ["bot hidden echo refused", "bot hidden whoami refused"]);
});

test("a held call and a disabled server's are told apart, and `--outcome denied` finds both", async (t) => {
  const { home, hub } = await serving(t, { alpha: [{ on_tool_change: "hold" }], off: [{ disabled: true }] });
  const client = await hub.client();
  await client.text("alpha__grow");
  assert.match(errorTextOf(await client.call("alpha__sprout")), /ask the user/);
  await assert.rejects(client.call("off__echo"), /Unknown tool/);

  const calls = await recorded(home, "--outcome", "denied");
  assert.deepEqual(calls.map(summaryOf), ["client alpha sprout held", "client off echo refused"]);
  assert.doesNotMatch(JSON.stringify(calls), /the user/);
  assert.deepEqual(await recorded(home, "--outcome", "held"), [calls[0]]);
});

test("a call that a stop cuts off has failed, and the next one is refused", async (t) => {
  const { home, hub, alpha } = await serving(t, { alpha: [] });
  const client = await hub.client();
  const running = client.call("alpha__wait");
  await alpha.untilCalled("wait");
  await hub.api("stop_server", { name: "alpha" });
  await running;
  await client.call("alpha__echo");
  assert.deepEqual((await recorded(home)).map(summaryOf), ["client alpha wait failed", "client alpha echo refused"]);
});
