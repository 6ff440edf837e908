// Adding, importing, editing and removing servers in the UI, and reaching them from the keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until, untilGone } from "../rig/index.mjs";
import { openAlpha, openUi } from "./page.mjs";

const savedServers = (home) => JSON.parse(home.saved).mcpServers;

test("a first run needs no other program: the demo server is one click away", async (t) => {
  const { page, ui } = await openUi(t);
  await page.getByRole("button", { name: "Add the demo server" }).click();
  await page.getByRole("option").first().waitFor();
  await ui.sees("Running", page.locator("main > header"));
});

test("a server is added by the form, with each argument as it was typed, and removed", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  const { command, args } = home.scripted("two words").entry;
  await page.keyboard.press("n");
  await ui.fill("Name", "added");
  await ui.fill("Command", command);
  await ui.press("Add argument");
  for (const [index, argument] of args.entries()) {
    if (index > 0) await page.keyboard.press("Enter");
    await page.keyboard.insertText(argument);
  }
  await ui.press("Add variable");
  await page.keyboard.insertText("GREETING");
  await ui.fill("Value of variable 1", "hello there");
  await ui.press("Add", ui.dialog);
  await page.getByRole("option", { name: "whoami" }).waitFor();
  assert.deepEqual(savedServers(home).added, { command, args, env: { GREETING: "hello there" } });

  const { pid } = await hub.server("added");
  await page.getByRole("link", { name: "Settings" }).click();
  await ui.press("Remove");
  await ui.press("Remove", ui.dialog);
  await ui.sees("Welcome to Patchbay");
  await untilGone(pid);
});

test("editing one setting keeps the entry's comments, unknown keys and arguments", async (t) => {
  const { home, hub, page, servers, ui } = await openAlpha(t);
  const entry = {
    theirs: { keep: true },
    ...servers.alpha.entry,
    args: [...servers.alpha.entry.args, "--name=a  'b' \"c\""],
  };
  home.write(
    "state/servers.json",
    JSON.stringify({ mcpServers: { alpha: entry } }, null, 2).replace('"command"', '// Mine.\n      "command"'),
  );
  await ui.go("servers", "alpha", "settings");
  await page.getByLabel("argument 4", { exact: true }).waitFor();

  await page.getByLabel("Scope").selectOption("session");
  await page.getByRole("checkbox", { name: "crash", exact: true }).uncheck();
  await ui.fill("Name", "beta");
  // The shortcut does nothing until the hub has turned the tick into a rule.
  await page.getByRole("button", { name: "Save", exact: true, disabled: false }).waitFor();
  await page.keyboard.press("Control+s");
  await page.getByRole("heading", { name: "beta" }).waitFor();
  assert.match(home.saved, /\/\/ Mine\./);
  assert.deepEqual(JSON.parse(home.saved.replace("// Mine.", "")).mcpServers, {
    beta: { ...entry, scope: "session", disabled_tools: ["crash"] },
  });
  assert.equal((await hub.server("beta")).scope, "session");
});

test("changing a remote server to a local one removes all its remote keys, and changing back restores its transport", async (t) => {
  const remote = { type: "streamable-http", url: "http://127.0.0.1:1/mcp", env_headers: { Region: "REGION" } };
  const { page, ui } = await openUi(t, () => ({ alpha: { ...remote, disabled: true } }));
  await ui.go("servers", "alpha", "settings");

  await ui.press("Local command");
  await ui.press("Remote address");
  assert.equal(await page.getByLabel("Transport", { exact: true }).inputValue(), "http");
  await ui.press("Local command");
  await ui.press("JSON");
  assert.deepEqual(JSON.parse(await ui.valueOf("Settings as JSON")), { command: "", disabled: true });
});

test("an entry that is wrong is not saved, and what was typed is kept", async (t) => {
  const { home, page, ui } = await openAlpha(t);
  const before = home.saved;
  await ui.go("servers", "alpha", "settings");
  await ui.press("JSON");
  await ui.fill("Settings as JSON", '{\n  "command": "x"\n  "args": []\n}');
  await ui.sees("Line 3, column 3: a comma is missing");
  await ui.fill("Settings as JSON", '{"command": "x", "scope": "galaxy"}');
  await ui.press("Save");
  await ui.sees(/scope/, page.getByRole("alert"));
  assert.equal(home.saved, before);

  await page.getByRole("link", { name: "Logs" }).click();
  await page.getByRole("link", { name: "Settings" }).click();
  assert.equal(await page.getByLabel("Scope").inputValue(), "galaxy");
});

test("the import preview shows commands, folders, rejections and clashes, and saves nothing unasked", async (t) => {
  const { home, page, servers, ui } = await openAlpha(t);
  const fresh = home.scripted("fresh");
  const mcpServers = {
    alpha: { command: "node", args: ["./other.js"] },
    fresh: fresh.entry,
    unwanted: { command: "unwanted" },
    broken: { args: ["no command"] },
  };
  await page.keyboard.press("i");
  await ui.fill("Config to import", '{"mcpServers": {\n  "a": }');
  await ui.sees(/line 2/i, page.getByRole("alert"));
  await ui.fill("Config to import", JSON.stringify({ mcpServers }));
  const preview = page.getByRole("region", { name: "Preview" });
  for (const text of ["node ./other.js", `will be looked for in ${home.path}`, "name taken", "cannot be imported"]) {
    await ui.sees(text, preview);
  }
  assert.deepEqual(Object.keys(savedServers(home)), ["alpha"]);

  await page.getByRole("checkbox", { name: "unwanted" }).uncheck();
  await ui.press("Keep both");
  await ui.fill("New name for alpha", "fresh");
  await ui.sees("already in use");
  assert.equal(await page.getByRole("button", { name: "Import 2 servers" }).isDisabled(), true);
  await ui.fill("New name for alpha", "alpha-2");
  assert.deepEqual(fresh.starts, []);
  await ui.press("Import 2 servers");
  await until("fresh to start", () => fresh.starts.length > 0);
  assert.deepEqual(savedServers(home), { alpha: servers.alpha.entry, "alpha-2": mcpServers.alpha, fresh: fresh.entry });
  await page.getByRole("listitem").filter({ hasText: "alpha-2" }).getByRole("button", { name: "Details" }).waitFor();
});

test("a pasted entry with no name is given one, and its key goes to the secret store", async (t) => {
  const { home, page, ui } = await openUi(t);
  await page.keyboard.press("i");
  await ui.fill("Config to import", '{"command": "unnamed", "env": {"API_KEY": "a-key-worth-keeping"}}');
  await ui.sees("Moves to your stored keys");
  await ui.fill("Name this server", "named");
  await page.getByRole("checkbox", { name: "Start them now" }).uncheck();
  await ui.press("Import 1 server");
  await ui.sees("named has not run yet");
  assert.match(savedServers(home).named.env.API_KEY, /^\$\{secret:/);
});

test("a config can be dropped on the window, or chosen as a file", async (t) => {
  const { page, ui } = await openUi(t);
  const config = (command) => JSON.stringify({ mcpServers: { one: { command } } });
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "mcp.json"));
    return transfer;
  }, config("dropped"));
  await page.dispatchEvent("main", "drop", { dataTransfer });
  const preview = page.getByRole("region", { name: "Preview" });
  await ui.sees("dropped", preview);

  const buffer = Buffer.from(`\ufeff${config("chosen")}`, "utf16le");
  await page.locator("[type=file]").setInputFiles({ name: "mcp.json", mimeType: "application/json", buffer });
  await ui.sees("chosen", preview);
});

test("a failure stays on its server, with the evidence, until it is mended", async (t) => {
  const failing = { command: process.execPath, args: ["-e", "console.error('out of', 'cheese'); process.exit(3)"] };
  const { home, page, ui } = await openUi(t, () => ({ alpha: failing }));
  await ui.press("Start alpha");
  await ui.press("Details");
  await ui.sees("out of cheese", page.getByRole("alert"));
  await page.reload();
  await ui.sees("out of cheese", page.getByRole("alert"));
  await ui.press("Show log");
  await ui.sees("out of cheese", page.getByRole("log"));

  home.save({ alpha: home.scripted("alpha") });
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("a fix that is a change to the entry is one click", async (t) => {
  const { home, hub, ui } = await openUi(t);
  const { url } = await home.scriptedRemote("old", "sse");
  home.save({ old: { transport: "http", url } });
  await ui.press("Start old");
  await ui.press("Use sse");
  await hub.untilState("old", "running");
  assert.deepEqual(savedServers(home).old, { transport: "sse", url });
});

test("servers, tools and actions are reached from the keyboard", async (t) => {
  const { hub, page, ui } = await openUi(
    t,
    (home) => ({ alpha: home.scripted("alpha"), beta: home.scripted("beta") }),
    { start: ["beta"] },
  );
  await page.keyboard.press("/");
  await page.keyboard.type("alp");
  await page.keyboard.press("Enter");
  await ui.sees("alpha has not run yet");
  await ui.press("Start");
  await hub.untilState("alpha", "running");

  for (const [search, entry] of [
    ["beta whoami", "whoami"],
    ["run who", "Run whoami"],
  ]) {
    await page.keyboard.press("Control+k");
    await page.getByRole("combobox").fill(search);
    await ui.dialog.getByRole("option", { name: entry, selected: true }).waitFor();
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "whoami" }).waitFor();
  }
  await ui.sees('"beta"', ui.result);
});

test("a whole command line in the form is split on request, and an error goes once the form is edited", async (t) => {
  const { home, page, ui } = await openUi(t);
  await page.keyboard.press("n");
  await ui.fill("Name", "notes");
  await page.getByLabel("Start it now").uncheck();
  await ui.press("Add", ui.dialog);
  await ui.sees("is empty", ui.dialog);
  await ui.fill("Command", 'MODE=quiet notes-server --root "my notes');
  await ui.dialog.getByRole("alert").waitFor({ state: "detached" });
  await ui.sees("quote is never closed", ui.dialog);
  await ui.fill("Command", 'MODE=quiet notes-server --root "my notes"');
  await ui.press("Split it into arguments");
  await page.getByLabel("argument 2", { exact: true }).waitFor();
  await ui.press("Add", ui.dialog);
  await ui.dialog.waitFor({ state: "detached" });
  const entry = { command: "notes-server", args: ["--root", "my notes"], env: { MODE: "quiet" } };
  assert.deepEqual(savedServers(home).notes, entry);
});

test("the ticks of a server's tools are what clients get, with patterns and enabled_tools too", async (t) => {
  const rules = { enabled_tools: ["echo", "re*"], disabled_tools: ["ref*"] };
  const { hub, page, ui } = await openUi(t, (home) => ({ alpha: home.scripted("alpha", rules) }), { start: ["alpha"] });
  const client = await hub.client({ path: "/mcp/alpha" });
  const offered = page.getByRole("region", { name: "Tools offered to clients" });
  await ui.go("servers", "alpha", "settings");
  await offered.getByLabel("echo", { exact: true }).waitFor();
  assert.deepEqual(await offered.locator("label:has(:checked)").allTextContents(), await client.names());

  for (const tool of ["echo", "reflect", "fail"]) await offered.getByLabel(tool, { exact: true }).click();
  await ui.press("Save");
  await client.untilListed("fail");
  assert.deepEqual(await client.names(), ["reflect", "regional", "fail"]);
});

test("the palette reaches prompts, tabs, clients and their profiles from any page", async (t) => {
  const { hub, page, ui } = await openUi(t, (home) => ({ alpha: home.scripted("alpha") }), { start: ["alpha"] });
  await hub.api("create_profile", { name: "work", servers: [] });
  await hub.token("zed");
  const choose = async (words, name) => {
    await page.keyboard.press("Control+k");
    await ui.dialog.getByRole("combobox").fill(words);
    await ui.dialog.getByRole("option", { name, selected: true }).waitFor();
    await page.keyboard.press("Enter");
  };
  await choose("greet", "greet");
  await page.getByRole("heading", { name: "greet" }).waitFor();
  await choose("alpha logs", "Logs");
  await page.getByRole("log", { name: "Log" }).waitFor();
  await choose("zed work", "Switch zed to the profile work");
  await until("the profile", async () => (await hub.api("list_clients")).rights.zed.profile === "work");
  await choose("zed", "zed client");
  await page.getByRole("heading", { name: "zed" }).waitFor();
  await choose("new token", "New access token");
  await page.getByRole("dialog", { name: "New access token" }).waitFor();
});

test("a linked server's settings show its copies, and the memory that sharing one copy would save", async (t) => {
  const linked = { scope: "project", environment: "client" };
  const { home, page, ui } = await openUi(t, (home) => ({ alpha: home.scripted("alpha", linked) }));
  const clients = [];
  for (const project of ["shop", "shop", "blog"]) {
    clients.push(await home.connect({ args: ["--client", "cursor"], cwd: home.folder(project) }));
    await clients.at(-1).call("alpha__echo");
  }
  await ui.go("servers", "alpha", "settings");
  const copies = page.getByRole("table", { name: "Running copies" });
  await copies.getByRole("row", { name: /^Cursor shop Running 2 / }).waitFor();
  await copies.getByRole("row", { name: /^Cursor blog Running 1 / }).waitFor();
  await ui.sees(/One copy for all would save about \d/);

  await ui.press("Share one copy");
  await ui.press("Save");
  await copies.waitFor({ state: "detached" });
  const pids = await Promise.all(clients.map(async (client) => (await client.json("alpha__whoami")).pid));
  assert.equal(new Set(pids).size, 1);
});

test("a restart says that it waits for a call, and can be made to cut it off", async (t) => {
  const { home, hub, ui } = await openAlpha(t);
  await ui.go("servers", "alpha");
  const hung = assert.rejects(hub.call("alpha", "wait"), /was restarted before it answered/);
  await home.scripted("alpha").untilCalled("wait");

  await ui.press("Restart");
  await ui.sees("Waiting for a running call to end");
  await ui.press("Restart now");
  await hung;
  await hub.untilState("alpha", "running");
});
