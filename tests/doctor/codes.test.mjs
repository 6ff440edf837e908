// The failures other than those of a server's start. Also checks that each code has a message and a row in the manual.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { NOTES_ENTRY, Registry } from "../packages/registry.mjs";
import { scratchHome, TESTS, until } from "../rig/index.mjs";
import { assertSnapshot, snapshots } from "./snapshot.mjs";

const read = (path) => readFileSync(join(TESTS, "..", path), "utf8");
const CODES = /export type Code =([^;]*);/.exec(read("ui/src/api/generated.ts"))[1].match(/\w+/g);

/** Throws the error that a command printed, as a diagnosis. The command line prints no code, so the caller names it. */
async function throwPrintedError(code, command) {
  const [, message, hint] = /^error: (.*)\n(?:[^]*hint: (.*))?/.exec((await command).stderr);
  throw { code, message, hint };
}

async function tryInstall(hub, server, goal) {
  const options = { allow_scripts: [], run_suites: false, allowed_calls: null, job_id: "job" };
  const { problem } = await hub.api("try_install", { server, goal, ...options });
  throw problem;
}

/** Locks `notes`, has `change` alter its registry, and tries an update. */
async function failToUpdate({ home, hub }, change) {
  const registry = await Registry.start(home);
  await hub.api("save_server", { name: "notes", entry: JSON.stringify(NOTES_ENTRY), replacing: null });
  await home.ok("lock", "notes");
  change(registry);
  await tryInstall(hub, "notes", { type: "update", to: null });
}

/**
 * Each function brings its failure about, and rejects with the diagnosis.
 * The hub has one scripted server, named `it`.
 */
const FAILURES = {
  "a request that makes no sense": ({ hub }) => hub.api("finish_sign_in", { name: "it", pasted: null }),
  "an entry that is not JSON": ({ hub }) => hub.api("save_server", { name: "new", entry: "{", replacing: null }),
  "a name that is taken": ({ hub }) =>
    hub.api("save_server", { name: "it", entry: '{"command":"sh"}', replacing: null }),
  "an unknown server": ({ hub }) => hub.api("examine", { name: "other" }),
  "a secret of a megabyte": ({ hub }) => hub.api("set_secrets", { values: { big: "x".repeat(1 << 20) } }),
  "a store from a later release"({ home, hub }) {
    home.write("state/secrets.json", { version: 99 });
    return hub.api("list_secrets");
  },
  "a folder where a file belongs"({ home, hub }) {
    home.folder("state/secrets.json");
    return hub.api("list_secrets");
  },
  async "a client's file that changes after its preview"({ home, hub }) {
    home.write(".cursor/mcp.json", { mcpServers: { one: { command: "sh" } } });
    const request = { client: "cursor", change: { action: "link", merged: false } };
    const { basis } = await hub.api("change_link", { ...request, dry_run: true });
    home.write(".cursor/mcp.json", { mcpServers: { other: { command: "sh" } } });
    await hub.api("change_link", { ...request, dry_run: false, basis });
  },
  async "a server with thousands of calls unanswered"({ home, hub }) {
    await hub.call("it", "echo");
    process.kill((await hub.server("it")).pid, "SIGSTOP");
    // The stopped server answers nothing, so these 4,200 calls pile up until the hub refuses the next.
    const clients = [await home.connect(), await home.connect()];
    const refusals = [];
    for (const { transport } of clients) {
      transport.receive = (text) => refusals.push(JSON.parse(text).result?._meta["patchbay/diagnosis"]);
      for (let id = 100; id < 2200; id++) transport.send({ id, method: "tools/call", params: { name: "it__echo" } });
    }
    throw await until("a refusal", () => refusals.find(Boolean));
  },
  async "a silent call"({ hub }) {
    await hub.api("change_server", { name: "it", set: { call_timeout_s: 0.5 } });
    await hub.call("it", "wait");
  },
  async "a cancelled call"({ hub, server }) {
    const cancel = server.untilCalled("wait").then(() => hub.api("cancel_call", { call_id: "mine" }));
    await Promise.all([hub.call("it", "wait", {}, "mine"), cancel]);
  },
  async "a stop during a call"({ hub, server }) {
    const stop = server.untilCalled("wait").then(() => hub.api("stop_server", { name: "it" }));
    await hub.call("it", "wait").finally(() => stop);
  },
  async "a project server and a client with no folder"({ hub }) {
    await hub.api("change_server", { name: "it", set: { scope: "project" } });
    const { _meta } = await (await hub.client()).call("it__echo");
    throw _meta["patchbay/diagnosis"];
  },
  async "a call that the user refuses"({ hub }) {
    await hub.events();
    await hub.api("change_server", { name: "it", set: { ask_tools: ["echo"] } });
    const call = (await hub.client()).call("it__echo");
    const { id } = await until("the approval", async () => (await hub.api("list_approvals"))[0]);
    await hub.api("decide", { id, decision: "deny" });
    throw (await call)._meta["patchbay/diagnosis"];
  },
  async "a tool that is new and held"({ hub, server }) {
    await hub.api("change_server", { name: "it", set: { on_tool_change: "hold" } });
    await hub.api("start_server", { name: "it" });
    server.behave("--extra-tools=novel");
    await hub.api("restart_server", { name: "it" });
    const { result, error } = await (await hub.client({ path: "/mcp/it" })).request("tools/call", { name: "novel" });
    throw error?.data ?? result._meta["patchbay/diagnosis"];
  },
  "an error from the server": ({ home }) => throwPrintedError("server_error", home.cli("call", "it", "refuse")),
  "a server that no runner starts": ({ hub }) => tryInstall(hub, "it", { type: "lock" }),
  "a registry that is down": (rig) => failToUpdate(rig, (registry) => registry.stop()),
  "an update that has to be compiled": (rig) =>
    failToUpdate(rig, (registry) =>
      registry.library("2.0.0", { scripts: { install: "make" }, files: { "binding.gyp": "{}" } }),
    ),
  "an update with empty schemas": (rig) =>
    failToUpdate(rig, (registry) => registry.notes("2.0.0", { emptySchemas: true })),
  "an update that fails a check": (rig) =>
    failToUpdate(rig, (registry) => registry.notes("2.0.0", { extraTools: ["bad name"] })),
  "a second hub": ({ home }) => throwPrintedError("hub_running", home.cli("serve")),
  "a port that is in use": ({ t, hub }) =>
    throwPrintedError("port_taken", scratchHome(t).cli("serve", { env: { PATCHBAY_PORT: hub.port } })),
  async "a hub of another release"({ home }) {
    home.write("state/port.json", { ...home.portFile, api: 999 });
    await throwPrintedError("hub_version", home.cli("status"));
  },
  async "a hub that quits under a command"({ home, hub }) {
    await hub.call("it", "stderr", { text: "hello" });
    const following = home.spawn(["logs", "it", "--follow"]);
    await following.printed(/hello/);
    await hub.api("quit");
    await throwPrintedError("hub_unavailable", following.finished());
  },
};

for (const [title, fail] of Object.entries(FAILURES)) {
  test(`the message for ${title} is as recorded`, async (t) => {
    const home = scratchHome(t);
    const server = home.scripted("it");
    const hub = await home.serve({ it: server });
    const failure = await fail({ t, home, hub, server }).then(assert.fail, (thrown) => thrown);
    assertSnapshot(title, home, failure);
  });
}

test("every code has one row in docs/troubleshooting.md", () => {
  const rows = [...read("docs/troubleshooting.md").matchAll(/^\| `(\w+)` \|/gm)].map((match) => match[1]);
  assert.deepEqual(rows.sort(), [...CODES].sort());
});

test("every code has a recorded message", () => {
  const recorded = new Set([...snapshots().values()].map((text) => text.split(":")[0]));
  assert.deepEqual(
    CODES.filter((code) => !recorded.has(code)),
    [],
  );
});
