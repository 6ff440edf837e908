// A real client tells its model the same things after `patchbay link` as it did when it ran the servers itself.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isRunning } from "../rig/index.mjs";
import { allowedFolder, callsFor, officialServers, TOOL_FOR_CAPABILITY } from "./calls.mjs";
import { CLIENTS } from "./clients/index.mjs";
import { outcomeOfTurn, variablesIn } from "./outcome.mjs";
import { skip, userOf } from "./user.mjs";

for (const client of CLIENTS) {
  test(`linking ${client.name} changes nothing`, { skip }, async (t) => {
    const user = await userOf(t, client);
    const servers = officialServers(user.home);
    user.configure(servers);

    const direct = await outcomeOfTurn(user, "apricot");
    assertServersWork(client, direct);

    await user.link();

    await t.test("in the first turn, with no hub and no cached lists", async (t) => {
      assert.equal(user.home.portFile, undefined);
      await compare(t, client, await outcomeOfTurn(user, "bilberry"), direct);
    });

    await t.test("the hub outlives the client that started it, and has recorded its calls", async () => {
      const hub = user.home.portFile;
      assert.ok(hub && isRunning(hub.pid), "no hub is running");
      assert.match(await user.home.ok("activity"), /write_file.+git_status.+get-env/s);
    });

    await t.test("in another project, while the hub runs", async (t) => {
      await compare(t, client, await outcomeOfTurn(user, "coconut"), direct);
    });

    await t.test("in another project, with cached lists and no hub", async (t) => {
      await user.quitHub();
      await compare(t, client, await outcomeOfTurn(user, "damson"), direct);
    });

    await t.test("with --merged, apart from the names of the tools", async (t) => {
      await user.link("--merged");
      const mergedName = (server, tool) => client.toolName("patchbay", `${server}__${tool}`);
      const merged = await outcomeOfTurn(user, "elderberry", mergedName);

      await t.test("the tools", () => {
        const expected = Object.keys(direct.tools).map((name) => {
          const server = Object.keys(servers).find((server) => name.startsWith(client.toolName(server, "")));
          return server ? mergedName(server, name.slice(client.toolName(server, "").length)) : name;
        });
        assertToolNames(merged, [...expected, client.toolName("patchbay", "patchbay_ping")]);
      });
      for (const call of callsFor(client, "<project>")) {
        // Some clients put the name of the server or the tool into their report of an error.
        if (call.isError) await t.test(call.tool, () => assertExpectedResult(merged, call));
        else await t.test(call.tool, () => assertSameResult(client, merged, direct, call));
      }
      await t.test("the written file", () => assert.deepEqual(merged.writtenIn, direct.writtenIn));
    });
  });
}

/** Checks the turn that all others are compared with. A failure here is not Patchbay's, which has not run yet. */
function assertServersWork(client, direct) {
  for (const call of callsFor(client, "<project>")) assertExpectedResult(direct, call);
  assert.deepEqual(direct.writtenIn, [allowedFolder(client)]);
  for (const [capability, tool] of Object.entries(TOOL_FOR_CAPABILITY)) {
    assert.equal(client.toolName("everything", tool) in direct.tools, client.capabilities.includes(capability), tool);
  }
}

async function compare(t, client, linked, direct) {
  await t.test("the tools", () => {
    assertToolNames(linked, Object.keys(direct.tools));
    for (const name of Object.keys(direct.tools)) assert.deepEqual(linked.tools[name], direct.tools[name]);
  });
  await t.test("the instructions", () => assert.equal(linked.hasInstructions, direct.hasInstructions));
  for (const call of callsFor(client, "<project>")) {
    await t.test(call.tool, () => assertSameResult(client, linked, direct, call));
  }
  await t.test("the written file", () => assert.deepEqual(linked.writtenIn, direct.writtenIn));
}

function assertToolNames(outcome, expected) {
  const offered = Object.keys(outcome.tools);
  const missing = expected.filter((name) => !offered.includes(name));
  const added = offered.filter((name) => !expected.includes(name));
  assert.deepEqual({ missing, added }, { missing: [], added: [] });
}

function assertExpectedResult(outcome, { tool, expected, isError = false }) {
  const result = outcome.results[tool];
  assert.ok(result, `the model was not offered ${tool}`);
  assert.match(result.text, expected);
  if (result.isError !== undefined) assert.equal(result.isError, isError, result.text);
}

function assertSameResult(client, linked, direct, call) {
  assertExpectedResult(linked, call);
  const actual = linked.results[call.tool];
  const expected = direct.results[call.tool];
  if (call.tool === "get-env") assert.deepEqual(variablesIn(actual, client), variablesIn(expected, client));
  else assert.deepEqual(actual, expected);
}
