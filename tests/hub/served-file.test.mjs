// `serve --config`: a hub for one file, which takes nothing from the saved servers.

import assert from "node:assert/strict";
import { test } from "node:test";
import { freePort, Hub, isRunning, scratchHome } from "../rig/index.mjs";

const namesIn = ({ servers }) => servers.map(({ name }) => name);

/** Runs `serve --config` for a file with one server, named `given`. */
async function serveBeside(home, env) {
  const file = home.config({ given: home.scripted("given") });
  const program = home.spawn(["serve", "--config", file], { env });
  const port = Number((await program.printed(/gateway is at http:\/\/127\.0\.0\.1:(\d+)/, "stderr"))[1]);
  return { file, program, hub: new Hub(home, { port, pid: program.pid }, program) };
}

function homeWithSavedServer(t) {
  const home = scratchHome(t);
  home.save({ saved: home.scripted("saved") });
  return home;
}

for (const hasFixedPort of [false, true]) {
  test(`a linked client keeps its saved server while a hub serves a file, and after${hasFixedPort ? ", with PATCHBAY_PORT set" : ""}`, async (t) => {
    const home = homeWithSavedServer(t);
    const before = home.saved;
    if (hasFixedPort) home.env.PATCHBAY_PORT = String(await freePort());
    const token = (await home.ok("token", "create", "tester")).trim();
    const { program, hub } = await serveBeside(home);
    if (hasFixedPort) assert.equal(String(hub.port), home.env.PATCHBAY_PORT);

    const linked = await home.connect({ args: ["--server", "saved"] });
    const { pid } = await linked.json("whoami");
    const merged = await (await home.connect()).names();
    assert.ok(merged.includes("saved__echo") && !merged.includes("given__echo"));
    const overHttp = await (await hub.client({ token })).names();
    assert.ok(overHttp.includes("given__echo") && !overHttp.includes("saved__echo"));

    await program.kill("SIGTERM");
    assert.equal((await linked.json("whoami")).pid, pid);
    assert.equal(home.saved, before);
  });
}

test("a hub for a file starts beside the home's own hub, and does not take the default port", async (t) => {
  const home = homeWithSavedServer(t);
  const usual = await home.serve();
  const { pid } = await usual.json("saved", "whoami");

  const { hub } = await serveBeside(home, { PATCHBAY_PORT: undefined });
  assert.notEqual(hub.port, 34011);
  assert.equal((await usual.json("saved", "whoami")).pid, pid);
});

test("status names the file, and --hub sends a command to that file's hub", async (t) => {
  const home = homeWithSavedServer(t);
  const { file, program, hub } = await serveBeside(home);

  const status = await home.json("status");
  assert.deepEqual(namesIn(status), ["saved"]);
  assert.deepEqual(status.served_files, [{ config: file, port: hub.port, pid: program.pid }]);
  assert.match((await home.cli("status")).stderr, /Another Patchbay process serves \S+config\.json/);
  assert.deepEqual(namesIn(await home.json("status", "--hub", "config.json")), ["given"]);
  await home.ok("call", "given", "stderr", "text=heard", "--hub", file);
  assert.match(await home.ok("logs", "given", "--hub", file), /running/);
  assert.match((await home.cli("serve", "--config", file)).stderr, /already running/);
});

test("quit --hub ends only that hub, and no other command starts it again", async (t) => {
  const home = homeWithSavedServer(t);
  const usual = await home.serve();
  const { file, program } = await serveBeside(home);

  await home.ok("quit", "--hub", file);
  assert.equal((await program.finished()).status, 0);
  assert.ok(isRunning(usual.pid));
  for (const command of [["status"], ["start", "saved"], ["connect"]]) {
    const { status, stderr } = await home.cli(...command, "--hub", file);
    assert.equal(status, 1);
    assert.match(stderr, /Patchbay is not serving/);
  }
});

test("a plain quit also ends a hub for a file", async (t) => {
  const home = homeWithSavedServer(t);
  const { program } = await serveBeside(home);

  await home.ok("quit");
  assert.equal((await program.finished()).status, 0);
});

test("a revoked token stops working in a hub for a file", async (t) => {
  const home = homeWithSavedServer(t);
  const token = (await home.ok("token", "create", "tester")).trim();
  const { hub } = await serveBeside(home);
  await hub.client({ token });

  await home.ok("token", "revoke", "tester");
  assert.equal((await hub.http("POST", "/mcp", { token, body: {} })).status, 401);
});

test("in a home with no saved servers, a hub for a file serves every command and client, and status says so", async (t) => {
  const home = scratchHome(t);
  await home.serve(undefined, { args: ["--config", home.config({ given: home.scripted("given") })] });

  assert.deepEqual(namesIn(await home.json("status")), ["given"]);
  assert.match((await home.cli("status")).stderr, /It serves \S+config\.json/);
  assert.equal(await (await home.connect()).text("given__echo", { text: "hello" }), "hello");
});
