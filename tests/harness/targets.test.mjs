// The ways in which `patchbay test` reaches its server: a command, a URL, descriptors, a process id or a saved name.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { closeSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freePort, isRunning, real, scratchHome, sdkServer, until } from "../rig/index.mjs";
import { faulty, faultyUrl, QUICK, read, report, stdio } from "./running.mjs";

const LINUX_ONLY = { skip: process.platform !== "linux" };
const ECHO = { tools: [{ tool: "echo", arguments: { text: "hi" }, expect: { equals: "hi" } }] };
const clientInfo = { name: "earlier", version: "1" };
const INITIALIZE = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
const frame = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

/** Starts a server on two named pipes, of which the test holds both ends and reads neither. */
function onPipes(home, { entry }) {
  const [stdin, stdout] = ["in", "out"].map((name) => {
    execFileSync("mkfifo", [join(home.path, name)]);
    return openSync(join(home.path, name), "r+");
  });
  home.onClose(() => [stdin, stdout].forEach(closeSync));
  return { stdin, stdout, pid: home.run(entry.command, entry.args, { stdio: [stdin, stdout, "ignore"] }).pid };
}

test("the reference servers pass", { concurrency: 2 }, async (t) => {
  const home = scratchHome(t);
  const servers = {
    everything: real.everything(),
    filesystem: real.filesystem(home.folder("files")),
    memory: real.memory(join(home.path, "memory.json")),
    time: real.time(),
    "the newer SDK": sdkServer("modern"),
  };
  const passes = async (entry) => {
    const { status, stdout } = await home.spawn(["test", ...stdio(entry)]).finished(180_000);
    assert.equal(status, 0, stdout);
  };
  await Promise.all(Object.entries(servers).map(([name, entry]) => t.test(name, () => passes(entry))));
});

test("one suite gives the same results over every transport, in both eras", async (t) => {
  const home = scratchHome(t);
  const suite = home.write("suite.yaml", {
    tools: [
      ...ECHO.tools,
      { tool: "echo", arguments: { text: "a" }, expect: { equals: "b" } },
      { tool: "regional", arguments: { region: "north" }, expect: { equals: "north" } },
      { tool: "refuse", expect: { error: -32050 } },
    ],
    resources: [{ uri: "note://today", expect: { matches: "^note" } }, { uri: "note://never" }],
    prompts: [{ prompt: "greet", arguments: { who: "you" }, expect: { contains: "greets you" } }],
  });
  const targets = [
    stdio(home.scripted("a")),
    stdio(home.scripted("b", "--era=modern")),
    [(await home.scriptedRemote("c", "http")).url],
    ["--http", (await home.scriptedRemote("d", "http", "--era=modern")).url],
    [(await home.scriptedRemote("e", "sse")).url],
  ];
  for (const target of targets) {
    // The scripted server lets any Origin in.
    const { failed, cases } = await report(home, ...target, "--config", suite, "--skip", "http.origin");
    assert.deepEqual(failed, ["tools[1]", "resources[1]"], String(target));
    assert.deepEqual([cases.length, cases.some(({ status }) => status === "skipped")], [7, false]);
  }
});

test("an address where nothing listens fails the start, and nothing else", async (t) => {
  const { status, failed, of } = await report(scratchHome(t), `http://127.0.0.1:${await freePort()}/mcp`);
  assert.deepEqual([status, failed, of("lifecycle.start").code], [1, ["lifecycle.start"], "refused"]);
});

test("a server on descriptors that the caller passes is tested, and left running", async (t) => {
  const home = scratchHome(t);
  const server = home.scripted("alpha", "--dies-on-probe");
  const { stdin, stdout, pid } = onPipes(home, server);
  const args = ["test", "--json", "--stdio", "--stdin-fd", 3, "--stdout-fd", 4, "--config", home.write("s.json", ECHO)];
  const tested = read(await home.spawn(args, { stdio: ["ignore", "pipe", "pipe", stdin, stdout] }).finished());
  assert.deepEqual([tested.failed, tested.cases[0].status], [[], "passed"]);
  assert.equal(tested.of("lifecycle.exit").message, "the test did not start it");
  assert.ok(isRunning(pid));

  const unpassed = await home.cli(...args);
  assert.equal(unpassed.status, 2);
  assert.match(unpassed.stderr, /descriptor 3 is not open/);
});

test("a server that dies where no check is to blame, and cannot be started again, does not pass", async (t) => {
  const home = scratchHome(t);
  const { command, args } = faulty("dies-on-prompts/list");
  const startsOnlyOnce = { command: "sh", args: ["-c", `mkdir started && exec "$0" "$@"`, command, ...args] };
  const { status, failed, of } = await report(home, ...stdio(startsOnlyOnce));
  assert.deepEqual([status, failed], [1, ["lifecycle.start"]]);
  assert.equal(of("errors.unknown-tool").message, "the server has stopped");
});

test(
  "--process-id with --skip-init continues a conversation, past a reply that was never read",
  LINUX_ONLY,
  async (t) => {
    const home = scratchHome(t);
    const server = home.scripted("alpha");
    const { stdin, pid } = onPipes(home, server);
    writeSync(stdin, frame({ id: 1, method: "initialize", params: INITIALIZE }));
    await until("the handshake", () => server.received("initialize").length);
    const args = ["--stdio", "--process-id", pid, "--skip-init", "--config", home.write("s.json", ECHO)];
    for (const round of [1, 2]) {
      const { failed, cases, of } = await report(home, ...args);
      assert.deepEqual([failed, cases[0].status, of("handshake.greeting").status], [[], "passed", "skipped"]);
      assert.deepEqual([server.received("initialize").length, server.calls("echo").length], [1, round]);
    }
    assert.ok(isRunning(pid));
  },
);

test("--process-id says why it cannot attach, and what to use", LINUX_ONLY, async (t) => {
  const home = scratchHome(t);
  const onSockets = home.run("cat", []);
  const onNothing = home.run("sleep", ["60"], { stdio: "ignore" });
  for (const [pid, why] of [
    [onSockets.pid, /its stdin is not a pipe but a socket/],
    [onNothing.pid, /its stdin is not a pipe but \/dev\/null/],
    [2 ** 31 - 1, /no such process/],
  ]) {
    const { status, stderr } = await home.cli("test", "--stdio", "--process-id", pid);
    assert.equal(status, 2);
    assert.match(stderr, why);
    assert.match(stderr, /--command.*--stdin-fd/);
  }
});

test("--skip-init over HTTP uses the given session, and leaves it open", async (t) => {
  const home = scratchHome(t);
  const url = await faultyUrl(home);
  const post = (message, headers) => fetch(url, { method: "POST", body: frame({ id: 1, ...message }), headers });
  const session = (await post({ method: "initialize", params: INITIALIZE })).headers.get("mcp-session-id");
  const { failed, of } = await report(home, url, "--skip-init", "--header", `Mcp-Session-Id: ${session}`);
  assert.deepEqual([failed, of("tools.list").status], [[], "passed"]);
  assert.equal((await post({ method: "ping" }, { "mcp-session-id": session })).status, 200);
});

test("--server and --all find the suites that are kept with each saved server", async (t) => {
  const home = scratchHome(t);
  const off = home.scripted("off");
  home.save({
    good: faulty(),
    alpha: home.scripted("alpha"),
    unset: { ...faulty(), env: { KEY: "${NOT_SET}" } },
    garbled: { args: [] },
    off: { ...off.entry, disabled: true },
  });
  await home.ok("test", "--server", "good", "--init");
  home.write("state/suites/alpha/one.json", ECHO);
  home.write("state/suites/alpha/two.yaml", "tools: [{tool: fail}]");
  assert.equal((await report(home, "--server", "good", ...QUICK)).of("tools[1]").group, "main.yaml");

  const { status, stdout } = await home.cli("test", "--all", "--json", ...QUICK);
  const failures = ({ results }) =>
    results.filter(({ status }) => status === "failed").map(({ code, group }) => code ?? group);
  assert.deepEqual(Object.fromEntries(JSON.parse(stdout).servers.map((tested) => [tested.server, failures(tested)])), {
    good: [],
    alpha: ["two.yaml"],
    unset: ["unset_variable"],
    garbled: ["invalid_entry"],
  });
  assert.deepEqual([status, off.starts], [1, []]);
});
