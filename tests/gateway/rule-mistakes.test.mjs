// A typo in a rule, or an edit that is about something else, does not expose a hidden tool or another server's key.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { test } from "node:test";
import { errorTextOf, scratchHome } from "../rig/index.mjs";
import { gatewayTo } from "./setup.mjs";

const KEY = "sk-made-up-0123456789abcdefghij";

test("a rule with a tool's merged name holds, and one that matches no tool is reported", async (t) => {
  const rules = { disabled_tools: ["alpha__crash"], ask_tools: ["absent"] };
  const { home, hub } = await gatewayTo(t, { alpha: [rules] });
  await assert.rejects((await hub.client()).call("alpha__crash"), /switched off/);

  const complaint =
    "`absent` in the tools that ask first (`ask_tools`) matches none of its tools, so it holds nothing back";
  assert.deepEqual((await hub.server("alpha")).warnings, [complaint]);
  assert.ok((await home.cli("status")).stderr.includes(complaint));
  assert.ok((await home.ok("doctor")).includes(complaint));
});

test("a rule with a typo holds back the tool that it was meant for", async (t) => {
  const { home, hub, alpha } = await gatewayTo(t, { alpha: [{ disabled_tools: ["Crash"], ask_tools: ["whoam"] }] });
  await home.ok("profile", "create", "narrow");
  await home.ok("profile", "add", "narrow", "alpha", "--except", "relfect,log_later");
  await home.ok("profile", "assign", "narrow", "bob");
  const bob = await hub.client({ name: "bob", path: "/mcp/alpha" });

  assert.match(errorTextOf(await bob.call("whoami")), /denied/);
  await assert.rejects(bob.call("crash"), /switched off/);
  await assert.rejects(bob.call("reflect"), /Unknown tool/);
  assert.deepEqual(alpha.received("tools/call"), []);
  assert.equal(await bob.text("echo", { text: "free" }), "free");
  const [, warning] = (await hub.server("alpha")).warnings;
  assert.equal(
    warning,
    "`whoam` in the tools that ask first (`ask_tools`) matches none of its tools, so it is taken to mean `whoami`",
  );
});

test("replacing a server by an import keeps the settings that the import does not state", async (t) => {
  const home = scratchHome(t);
  const kept = { disabled_tools: ["crash"], on_tool_change: "hold", scope: "project", environment: "client" };
  home.save({ alpha: { command: "older", call_timeout_s: 5, ...kept } });
  await home.ok("import", home.config({ alpha: { command: "newer", call_timeout_s: 9 } }), "--replace", "alpha");

  const { command, call_timeout_s, ...rest } = JSON.parse(home.saved).mcpServers.alpha;
  assert.deepEqual([command, call_timeout_s], ["newer", 9]);
  for (const [key, value] of Object.entries(kept)) assert.deepEqual(rest[key], value);
});

test("adding a server to a profile again shows no tool that was hidden", async (t) => {
  const { home, hub } = await gatewayTo(t, { alpha: [] });
  await home.ok("profile", "create", "narrow");
  for (const options of [["--except", "crash"], ["--except", "grow"], [], ["--only", "echo,crash,grow"]]) {
    await home.ok("profile", "add", "narrow", "alpha", ...options);
  }
  await home.ok("profile", "assign", "narrow", "bob");
  assert.deepEqual(await (await hub.client({ name: "bob", path: "/mcp/alpha" })).names(), ["echo"]);
});

test("a changed tool still awaits approval after a moment with no servers.json", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  home.save({ alpha });
  await home.ok("tools", "alpha");
  alpha.behave("--extra-tools=added");

  renameSync(home.serversFile, `${home.serversFile}.away`);
  await home.ok("status");
  renameSync(`${home.serversFile}.away`, home.serversFile);
  await home.ok("tools", "alpha");
  assert.match((await home.cli("status")).stderr, /`alpha` has 1 changed tool/);
});

test("a key that one entry names is kept from other servers, and other variables are not", async (t) => {
  const home = scratchHome(t);
  const wiki = home.scripted("wiki", { env: { TOKEN: "${WIKI_TOKEN}", WHERE: "${REGION}" } });
  const env = { WIKI_TOKEN: KEY, REGION: "north", CLOUD_TOKEN: "named-by-no-entry" };
  const hub = await home.serve({ wiki, weather: home.scripted("weather") }, { env });

  assert.equal((await hub.json("wiki", "whoami")).env.TOKEN, KEY);
  const { WIKI_TOKEN, REGION, CLOUD_TOKEN } = (await hub.json("weather", "whoami")).env;
  assert.deepEqual([WIKI_TOKEN, REGION, CLOUD_TOKEN], [undefined, "north", "named-by-no-entry"]);
});

for (const [client, expected] of [
  ["codex", undefined],
  ["claude-code", KEY],
]) {
  test(`merged for ${client}, a server gets another's key only if that client would have passed it on`, async (t) => {
    const home = scratchHome(t);
    const linked = { scope: "project", environment: "client" };
    const wiki = home.scripted("wiki", linked, { env_vars: ["WIKI_TOKEN"] });
    home.save({ wiki, weather: home.scripted("weather", linked) });
    const merged = await home.connect({ args: ["--client", client], env: { WIKI_TOKEN: KEY } });

    assert.equal((await merged.json("wiki__whoami")).env.WIKI_TOKEN, KEY);
    assert.equal((await merged.json("weather__whoami")).env.WIKI_TOKEN, expected);
  });
}
