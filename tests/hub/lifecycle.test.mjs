// A home has one hub at a time. This covers the hub's lock, its port and port.json, and how it starts and ends.

import assert from "node:assert/strict";
import { once } from "node:events";
import { statSync } from "node:fs";
import { createConnection, createServer } from "node:net";
import { join } from "node:path";
import { test } from "node:test";
import { errorTextOf, freePort, isRunning, scratchHome, serving, textOf, untilGone } from "../rig/index.mjs";

const DEFAULT_PORT = 34011;

const statusOf = async (home, name) => (await home.json("status")).servers.find((server) => server.name === name);

test("port.json can be read only by its owner, and has a fresh token at each start", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({});
  const first = home.portFile;
  assert.deepEqual(Object.keys(first).sort(), ["api", "pid", "port", "token"]);
  assert.equal(statSync(join(home.state, "port.json")).mode & 0o777, 0o600);

  await hub.program.kill("SIGTERM");
  const next = await home.serve();
  assert.equal((await next.http("POST", "/api/hub_info", { token: first.token, body: {} })).status, 401);
});

for (const signal of ["SIGINT", "SIGTERM"]) {
  test(`serve prints nothing on stdout, and ends with status 0 on ${signal}`, async (t) => {
    const { hub } = await serving(t, { alpha: ["--noisy"] });
    await hub.call("alpha", "echo");
    await hub.events();
    await hub.client();

    await hub.program.kill(signal);
    const { status, stdout } = await hub.program.finished();
    assert.deepEqual([status, stdout], [0, ""]);
  });
}

test("a second serve in the same home is refused, and the first goes on", async (t) => {
  const { home, hub } = await serving(t, {});
  const { status, stderr } = await home.cli("serve");
  assert.equal(status, 1);
  assert.match(stderr, /already/);
  assert.equal(home.portFile.pid, (await hub.api("hub_info")).pid);
});

test("serve takes the port that it is asked for", async (t) => {
  const port = await freePort();
  const { hub } = await serving(t, {}, { env: { PATCHBAY_PORT: String(port) } });
  assert.equal((await hub.api("hub_info")).port, port);
});

test("a port that was asked for and is taken is an error that names it", async (t) => {
  const otherProgram = createServer().listen(0, "127.0.0.1");
  t.after(() => otherProgram.close());
  await once(otherProgram, "listening");
  const home = scratchHome(t);
  const env = { PATCHBAY_PORT: String(otherProgram.address().port) };
  home.save({ alpha: home.scripted("alpha") });

  for (const command of [["serve"], ["start", "alpha"]]) {
    const { status, stderr } = await home.cli(...command, { env });
    assert.equal(status, 1);
    assert.ok(stderr.includes(env.PATCHBAY_PORT), stderr);
  }
});

test("when the default port is taken, a free one is used, with a warning", async (t) => {
  const otherProgram = createServer().listen(DEFAULT_PORT, "127.0.0.1");
  t.after(() => otherProgram.close());
  await once(otherProgram, "listening").catch(({ code }) => assert.equal(code, "EADDRINUSE"));

  const { hub } = await serving(t, {}, { env: { PATCHBAY_PORT: undefined } });
  assert.notEqual(hub.port, DEFAULT_PORT);
  await hub.program.printed(new RegExp(String(DEFAULT_PORT)), "stderr");
});

test("start leaves a hub in the background, and call, restart and stop go through it", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", "--child");
  home.save({ alpha, omega: home.scripted("omega", { start: "always" }) });

  await home.ok("start", "alpha");
  assert.equal((await (await home.hub()).api("hub_info")).kind, "background");
  const { state, pid, tools } = await statusOf(home, "alpha");
  assert.deepEqual(
    [state, pid, tools],
    ["running", alpha.starts[0].pid, (await home.json("tools", "alpha")).alpha.length],
  );
  assert.equal(JSON.parse(textOf(await home.json("call", "alpha", "whoami"))).pid, pid);

  await home.ok("restart", "alpha");
  assert.ok(!isRunning(pid));
  assert.equal((await statusOf(home, "alpha")).pid, alpha.starts[1].pid);

  await home.ok("stop", "alpha");
  const stopped = await statusOf(home, "alpha");
  assert.deepEqual([stopped.state, stopped.pid], ["stopped", null]);
  await untilGone(...alpha.pids);
});

test("commands that race to start a hub end up with one", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  home.save({ alpha });

  await Promise.all(Array.from({ length: 6 }, () => home.ok("start", "alpha")));
  assert.equal(alpha.starts.length, 1);
  assert.equal((await statusOf(home, "alpha")).pid, alpha.starts[0].pid);
});

test("the port.json of a hub that was killed is not trusted", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] }, { env: { PATCHBAY_PORT: String(await freePort()) } });
  await hub.program.kill("SIGKILL");
  let connections = 0;
  const otherProgram = createServer((socket) => {
    connections++;
    socket.destroy();
  });
  t.after(() => otherProgram.close());
  await once(otherProgram.listen(hub.port, "127.0.0.1"), "listening");

  await home.ok("start", "alpha");
  assert.equal((await statusOf(home, "alpha")).state, "running");
  assert.equal(connections, 0);
});

test("quit ends the hub and its servers", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha", "--stubborn", "--child");
  home.save({ alpha });
  await home.ok("start", "alpha");
  const { pid } = home.portFile;

  await home.ok("quit");
  await untilGone(pid, ...alpha.pids);
  assert.equal((await statusOf(home, "alpha")).pid, null);
});

test("a background hub leaves by itself once nothing is attached or running, unless an HTTP client used it", async (t) => {
  /** Starts a background hub in a new home, lets `use` act on it, stops its one server, and gives the hub's pid. */
  async function idleHub(use) {
    const home = scratchHome(t);
    home.save({ alpha: home.scripted("alpha") });
    await home.ok("start", "alpha");
    const hub = await home.hub();
    await use(hub);
    await home.ok("stop", "alpha");
    return hub.pid;
  }
  const visited = await idleHub(async (hub) => (await hub.client()).close());
  const watched = await idleHub((hub) => hub.events());

  // The unused hub was started last, so by the time that it has left, the other two would have left too.
  await untilGone(await idleHub(() => {}));
  assert.deepEqual([visited, watched].map(isRunning), [true, true]);
});

test("a background hub holds no descriptor of its starter, and outlives its starter's process group", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const options = { detached: true, stdio: ["pipe", "pipe", "pipe", "pipe"] };
  const starter = home.spawn(["connect"], options);
  starter.child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await starter.printed(/"id":1/);
  const hub = await home.hub();
  await hub.api("start_server", { name: "alpha" });

  process.kill(-starter.pid, "SIGKILL");
  await starter.finished();
  assert.equal((await hub.server("alpha")).state, "running");
});

test("a hub of another api version is named with both versions while it is in use, and replaced once idle", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  await home.ok("start", "alpha");
  const hub = await home.hub();
  const portFile = home.portFile;
  home.write("state/port.json", { ...portFile, api: 999 });

  const { status, stderr } = await home.cli("start", "alpha");
  assert.equal(status, 1);
  for (const version of [999, portFile.api]) assert.match(stderr, new RegExp(`\\b${version}\\b`));

  await hub.api("stop_server", { name: "alpha" });
  await home.ok("start", "alpha");
  await untilGone(hub.pid);
  assert.equal(home.portFile.api, portFile.api);
});

test("status, tools and call leave no hub behind", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  home.save({ alpha });

  assert.equal((await statusOf(home, "alpha")).state, "idle");
  await home.ok("tools");
  await home.ok("call", "alpha", "echo");
  await untilGone(...alpha.pids);
  assert.ok(!home.portFile || !isRunning(home.portFile.pid));
});

test("a stopped server stays so under the next hub, listed but refused to clients, until the user calls it", async (t) => {
  const { home, hub, alpha } = await serving(t, { alpha: [{ start: "always" }] });
  await hub.untilState("alpha", "running");
  await home.ok("stop", "alpha");
  await hub.program.kill("SIGTERM");

  const next = await home.serve();
  const client = await next.client();
  assert.ok((await client.names()).includes("alpha__echo"));
  assert.match(errorTextOf(await client.call("alpha__echo")), /stopped.*patchbay start alpha/s);
  assert.equal((await next.server("alpha")).state, "stopped");
  assert.equal(alpha.starts.length, 1);

  await home.ok("call", "alpha", "echo");
  assert.equal(await client.text("alpha__echo", { text: "back" }), "back");
});

test("commands refuse a busy hub of another release, but `connect` and `quit` work with it", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  // A proxy stands in for that hub.
  // It answers `/api/hello` as the first release did, and passes all else to the real hub.
  const greeting = JSON.stringify({ version: "0.1.0", leaving: false });
  const proxy = createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", (head) => {
      const text = head.toString("latin1");
      if (text.startsWith("POST /api/hello")) {
        return socket.end(`HTTP/1.1 200 OK\r\nContent-Length: ${greeting.length}\r\n\r\n${greeting}`);
      }
      const toHub = createConnection(hub.port, "127.0.0.1").on("error", () => socket.destroy());
      toHub.write(text.replace(`:${proxy.address().port}`, `:${hub.port}`), "latin1");
      socket.pipe(toHub).pipe(socket);
    });
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => proxy.close());
  home.write("state/port.json", { ...home.portFile, port: proxy.address().port });

  assert.match((await home.cli("status")).stderr, /another release of Patchbay.*`patchbay quit`/s);
  assert.equal(await (await home.connect()).text("alpha__echo", { text: "hello" }), "hello");
  await home.ok("quit");
  assert.equal((await hub.program.finished()).status, 0);
});
