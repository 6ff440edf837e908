// Running and calling servers from the real window and tray, and the Tauri commands that the page can invoke.

import assert from "node:assert/strict";
import { test } from "node:test";
import { real, scratchHome, untilGone } from "../rig/index.mjs";
import { startDesktop } from "./desktop.mjs";

const TOKEN = "a-token-for-the-remote-server";
const RESULT = "[aria-label=Result]";
const TOOLS = "[role=option]";

for (const [how, kind] of [
  ["hosting the hub", "desktop"],
  ["attached to patchbay serve", "serve"],
]) {
  test(`a pasted config runs, answers and stops from the tray, with the app ${how}`, async (t) => {
    const home = scratchHome(t);
    const note = home.write("notes/today.txt", "Buy more patch cables.");
    const remote = await home.sdkRemote("legacy", "http", TOKEN);
    if (kind === "serve") await home.serve({});
    const desktop = await startDesktop(home);
    const window = await desktop.drive();
    const hub = await home.hub();
    assert.equal((await hub.api("hub_info")).kind, kind);

    const mcpServers = {
      files: real.filesystem(home.folder("notes")),
      time: { transport: "stdio", ...real.time(), cwd: home.path },
      remote: { transport: "http", url: remote.url, auth_token: TOKEN },
    };
    await window.click("Import servers");
    await window.paste("Config to import", JSON.stringify({ mcpServers }, null, 2));
    await window.sees("[aria-label=Preview]", "-m mcp_server_time");
    await window.click("Import 3 servers");
    await window.sees("main header", "3 of 3 running");

    await window.click("time");
    await window.sees(TOOLS, "get_current_time");

    await window.click("files");
    await window.click("read_text_file");
    await window.type("path", note);
    await window.click("Run");
    await window.sees(RESULT, "Buy more patch cables.");

    await window.click("remote");
    await window.click("countdown");
    await window.click("Run");
    await window.sees("[aria-label=Events]", "Lift-off");
    await window.sees("[aria-label=Events]", "3 of 3");

    const { pid } = await hub.server("files");
    await window.click("files");
    await desktop.tray.click("● files: running", "Stop");
    await window.sees("main header", "Stopped");
    await untilGone(pid);
    await desktop.tray.item("■ files: stopped", "Start");

    await home.ok("start", "files");
    await window.sees("main header", "Running");
    await desktop.tray.item("● files: running", "Restart");

    const config = { mcpServers: { clock: real.time(), broken: { command: "no-such-program" } } };
    const { value: tools } = await window.invoke("list_tools_from_config", { config });
    assert.deepEqual(tools.clock.map(({ name }) => name).sort(), ["convert_time", "get_current_time"]);
    assert.deepEqual(tools.broken, []);
    await window.sees("[aria-label=Servers]", "clock");
    assert.doesNotMatch(home.saved, /clock/);
  });
}

test("the manager's commands start, list and stop a temporary server", async (t) => {
  const home = scratchHome(t);
  const window = await (await startDesktop(home)).drive();
  await window.sees("h1", "Welcome");
  const alive = async (name) => (await window.invoke("is_server_alive", { name })).value;

  for (const [command, name, more] of [
    ["start_server", "old", { transport: "stdio" }],
    ["start_server_v2", "new", { transport: "stdio", cwd: home.path }],
  ]) {
    const config = { name, ...home.scripted(name).entry, ...more };
    assert.equal(await alive(name), false);
    assert.deepEqual(await window.invoke(command, { config }), { value: null });
    assert.equal(await alive(name), true);
    const { value: tools } = await window.invoke("list_tools", { name });
    assert.equal(tools.find((tool) => tool.name === "echo").inputSchema.type, "object");
    assert.deepEqual(await window.invoke("stop_server", { name }), { value: null });
    assert.equal(await alive(name), false);
  }

  const missing = await window.invoke("start_server", { config: { name: "gone", command: "no-such-program" } });
  assert.equal(missing.failure.code, "command_not_found");
  const { failure } = await window.invoke("list_tools_from_config", { config: {} });
  assert.match(failure, /missing mcpServers object or servers array/);
});

test("the page can reach no plugin, and opens only web addresses", async (t) => {
  const window = await (await startDesktop(scratchHome(t))).drive();
  await window.sees("h1", "Welcome");
  assert.match((await window.invoke("plugin:notification|notify")).failure, /not allowed/);
  assert.equal((await window.invoke("open_url", { url: "file:///no/such/file" })).failure.code, "usage");
});

test("after a flood of calls and log lines, the window shows the last of each", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  const window = await (await startDesktop(home)).drive();
  const hub = await home.hub();
  await window.click("alpha");
  await window.click("Logs");
  const client = await hub.client();
  const flood = Array.from({ length: 200 }, (_, index) => `line ${index}`).join("\n");
  await Promise.all(Array.from({ length: 80 }, () => client.call("alpha__stderr", { text: flood })));
  await client.call("alpha__stderr", { text: "the last line" });
  await client.call("alpha__echo", { text: "done" });
  await window.sees("[aria-label=Log] .line:last-child", "the last line");
  await window.click("Dashboard");
  await window.sees("[aria-label=Events]", "echo finished");
});
