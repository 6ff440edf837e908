// A server's settings: what is saved is what was there or was typed, and nothing unsaved is dropped unasked.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit } from "./audit.mjs";
import { openAlpha, openUi } from "./page.mjs";

const savedServers = (home) => JSON.parse(home.saved).mcpServers;

/** Opens the settings of `alpha`, whose text in servers.json is `entry`. */
async function openSettings(t, entry) {
  const app = await openUi(t);
  app.home.write(
    "state/servers.json",
    `{\n  "mcpServers": {\n    "alpha": ${entry.replaceAll("\n", "\n    ")}\n  }\n}`,
  );
  await app.ui.go("servers", "alpha", "settings");
  await app.page.getByLabel("Call timeout").waitFor();
  return app;
}

async function save({ page, ui }) {
  await ui.press("Save");
  await page.getByText("Unsaved changes").waitFor({ state: "detached" });
}

const COMMENTED = `{
  "command": "server",
  "args": [
    "--old", // No longer needed.
    // The guild to watch.
    1234567890123456789,
    "" // Empty on purpose.
  ],
  "env": {
    "GUILD_ID": 1234567890123456789, // Ours.
    "HUGE": 123456789012345678901234567890,
    "VERSION": 3.10,
    "EMPTY": "",
    "UNSET": null,
    "DEBUG": true,
    "PADDED": " a ",
    "MODE": "old"
  }
}`;

test("editing one row leaves every other number, value and comment as it was written", async (t) => {
  const app = await openSettings(t, COMMENTED);
  const before = app.home.saved;
  await app.ui.fill("Value of variable 8", "new");
  await app.ui.press("Remove argument 1");
  await save(app);
  assert.equal(app.home.saved, before.replace('"old"', '"new"').replace('"--old", ', ""));
  await app.ui.sees("PADDED begins or ends with a space");
  await audit(app.page, "the settings");
});

test("comments typed in the JSON view are saved, also when a key goes to the secret store", async (t) => {
  const app = await openSettings(t, '{"command": "server"}');
  const typed = COMMENTED.replace('"MODE": "old"', '"API_KEY": "a-key-worth-keeping" // Expires in May.');
  await app.ui.press("JSON");
  await app.ui.fill("Settings as JSON", `// From the wiki.\n${typed}`);
  await save(app);
  const stored = typed.replace("a-key-worth-keeping", "${secret:alpha/API_KEY}").replace("{", "{\n  // From the wiki.");
  assert.equal(await app.hub.api("get_entry", { name: "alpha" }), stored);
});

test("two variables with one name, or a value with none, are refused and not dropped", async (t) => {
  const app = await openSettings(t, '{"command": "server", "env": {"MODE": "first"}}');
  const { home, page, ui } = app;
  await ui.press("Add variable");
  await ui.fill("Value of variable 2", "second");
  await ui.press("Save");
  await ui.sees("name", page.getByRole("alert"));
  await ui.fill("Name of variable 2", "MODE");
  await ui.press("Save");
  await ui.sees("more than once", page.getByRole("alert"));

  await ui.fill("Name of variable 2", "LEVEL");
  await ui.press("Add variable");
  await ui.fill("Call timeout", ".5");
  await save(app);
  const entry = { command: "server", env: { MODE: "first", LEVEL: "second" }, call_timeout_s: 0.5 };
  assert.deepEqual(savedServers(home).alpha, entry);
});

test("a server saved as one full-path command line still runs once an argument is added", async (t) => {
  const line = (home) => [process.execPath, ...home.scripted("alpha").entry.args].join(" ");
  const app = await openUi(t, (home) => ({ alpha: { command: line(home) } }));
  await app.ui.go("servers", "alpha", "settings");
  await app.ui.press("Add argument");
  await app.page.keyboard.insertText("--name=added");
  await save(app);
  assert.equal(savedServers(app.home).alpha.command, process.execPath);
  assert.equal((await app.hub.json("alpha", "whoami")).name, "added");
});

test("a program whose path has a space stays one program, with arguments or without", async (t) => {
  const app = await openUi(t, (home) => ({ alpha: { command: home.write("My Server", ""), args: ["--one"] } }));
  const program = savedServers(app.home).alpha.command;
  await app.ui.go("servers", "alpha", "settings");
  await app.ui.fill("argument 1", "--two");
  await save(app);
  assert.deepEqual(savedServers(app.home).alpha, { command: program, args: ["--two"] });
  await app.ui.press("Remove argument 1");
  await save(app);
  assert.deepEqual(savedServers(app.home).alpha, { command: `'${program}'` });
});

test("a command that begins with a folder and variables is saved so that it runs", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  const folder = home.folder("project");
  await page.keyboard.press("n");
  await ui.fill("Name", "alpha");
  const words = [process.execPath, ...home.scripted("alpha").entry.args];
  await ui.fill("Command", `cd ${folder} && MODE=quiet ${words.join(" ")}`);
  await ui.press("Add", ui.dialog);
  await ui.dialog.waitFor({ state: "detached" });
  const { cwd, env } = await hub.json("alpha", "whoami");
  assert.deepEqual([cwd, env.MODE], [folder, "quiet"]);
});

test("a reload asks before it drops unsaved settings", async (t) => {
  const { page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await page.getByLabel("Call timeout").click();
  await page.keyboard.type("77");
  const asked = page.waitForEvent("dialog");
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await (await asked).dismiss();
  assert.equal(await page.getByLabel("Call timeout").inputValue(), "77");
});

test("Escape asks before it drops a half-filled new server", async (t) => {
  const { page, ui } = await openUi(t);
  await page.keyboard.press("n");
  await ui.fill("Command", "half");
  await audit(page, "a new server");
  await page.keyboard.press("Escape");
  await ui.press("Keep editing");
  assert.equal(await page.getByLabel("Command", { exact: true }).inputValue(), "half");
});

test("a draft keeps a change that was made elsewhere, and replaces one only when told to", async (t) => {
  const app = await openAlpha(t);
  const { home, hub, page, ui } = app;
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await hub.api("change_server", { name: "alpha", set: { disabled: true } });
  await page.getByRole("switch", { name: "Enabled", checked: false }).waitFor();
  await save(app);
  const { disabled, call_timeout_s } = savedServers(home).alpha;
  assert.deepEqual([disabled, call_timeout_s], [true, 77]);

  const base = await hub.api("get_entry", { name: "alpha" });
  await ui.fill("Call timeout", "78");
  await hub.api("change_server", { name: "alpha", set: { call_timeout_s: 5 } });
  await ui.sees("changed elsewhere");
  assert.ok(await page.getByRole("button", { name: "Save", exact: true }).isDisabled());
  await ui.press("Keep mine");
  await save(app);
  assert.equal(savedServers(home).alpha.call_timeout_s, 78);

  const outdated = { name: "alpha", replacing: "alpha", entry: base, base };
  await assert.rejects(hub.api("save_server", outdated), { code: "changed_meanwhile" });
});

test("a rename stops nothing, and the open page follows it", async (t) => {
  const app = await openAlpha(t);
  const { home, hub, page, ui } = app;
  const { pid } = await hub.server("alpha");
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Name", "beta");
  await ui.press("Save");
  await page.getByRole("heading", { name: "beta" }).waitFor();
  assert.equal((await hub.server("beta")).pid, pid);
  await home.ok("rename", "beta", "gamma");
  await page.getByRole("heading", { name: "gamma" }).waitFor();
});

test("a tool can be made to ask first before its server has ever run", async (t) => {
  const app = await openUi(t, (home) => ({ alpha: home.scripted("alpha") }));
  await app.ui.go("servers", "alpha", "settings");
  const asking = app.page.getByRole("region", { name: "Tools that ask first" });
  await app.ui.press("Add tool", asking);
  await app.page.keyboard.insertText("crash");
  await save(app);
  assert.deepEqual(savedServers(app.home).alpha.ask_tools, ["crash"]);
  await app.ui.press("Start it to list its tools", asking);
  await asking.getByRole("checkbox", { name: "Ask before crash", checked: true }).waitFor();
});

test("the switch for unencrypted credentials is shown only for an address that needs it", async (t) => {
  const { page, ui } = await openSettings(t, '{"url": "http://public.invalid/mcp", "disabled": true}');
  const allow = page.getByLabel("Allow unencrypted credentials");
  await allow.waitFor();
  await ui.fill("Address", "http://127.0.0.1:1/mcp");
  await allow.waitFor({ state: "detached" });
});

test("a server that is removed in the window leaves no draft for a new one of its name", async (t) => {
  const { home, page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Command", "old-draft");
  await ui.press("Remove");
  await ui.press("Remove", ui.dialog);
  await ui.sees("Removed alpha");
  await home.ok("add", "alpha", "--", "new-command");
  await ui.go("servers", "alpha", "settings");
  assert.equal(await ui.valueOf("Command"), "new-command");
  assert.equal(await page.getByText("Unsaved changes").count(), 0);
});

test("a failure beside the form names its fields, and does not send the user to it", async (t) => {
  const app = await openUi(t, (home) => ({ alpha: home.scripted("alpha", { cwd: `${home.path}/absent` }) }));
  const { hub, page, ui } = app;
  await assert.rejects(hub.api("start_server", { name: "alpha" }), { code: "no_such_folder" });
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "soon");
  await ui.press("Save");
  await ui.sees("call timeout (call_timeout_s)", page.getByRole("alert"));
  assert.doesNotMatch(await page.getByRole("alert").first().innerText(), /settings/i);
  assert.doesNotMatch(await page.locator("main").innerText(), /\b(oversight|entry|mend|hub|gateway)\b/i);
});

test("the JSON view completes keys, with their meaning, and their choices", async (t) => {
  const { page, ui } = await openSettings(t, '{"command": "server"}');
  await ui.press("JSON");
  await ui.fill("Settings as JSON", "{");
  await page.keyboard.press("Control+End");
  await page.keyboard.type('"on_tool');
  await ui.sees("you are told of a new or changed tool");
  await page.getByRole("option", { name: /^on_tool_change/ }).click();
  await page.keyboard.type('"h');
  await page.getByRole("option", { name: "hold" }).waitFor();
});

test("the settings from before a save can be brought back", async (t) => {
  const { home, hub, ui } = await openAlpha(t);
  const before = savedServers(home).alpha;
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Command", "no-such-program");
  await ui.press("Save");
  await hub.untilState("alpha", "failed");
  await ui.press("Bring back the earlier settings");
  await ui.press("Save");
  await hub.untilState("alpha", "running");
  assert.deepEqual(savedServers(home).alpha, before);
});

test("a snippet that is pasted into Add a server is passed on to Import", async (t) => {
  const { ui } = await openAlpha(t);
  const snippet = '{"mcpServers": {"pasted": {"command": "x"}}}';
  await ui.press("Add server");
  await ui.fill("Name", snippet);
  await ui.press("Open it in Import");
  assert.equal(await ui.valueOf("Config to import"), snippet);
});

test("the Key field says when a header takes its place", async (t) => {
  const remote = { url: "http://127.0.0.1:1/mcp", headers: { authorization: "Bearer <YOUR_KEY>" } };
  const { page, ui } = await openUi(t, () => ({ remote }));
  await ui.go("servers", "remote", "settings");
  await ui.sees("Not used: the Authorization header below has the key.");
  assert.ok(await page.getByLabel("Key", { exact: true }).isDisabled());
});

test("undoing a removal brings back unsaved settings too", async (t) => {
  const { ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await ui.press("Remove");
  await ui.press("Remove", ui.dialog);
  await ui.press("Undo");
  await ui.sees("unsaved");
  await ui.go("servers", "alpha", "settings");
  assert.equal(await ui.valueOf("Call timeout"), "77");
});

test("after a rename, bringing back the settings takes back the rename and no earlier save", async (t) => {
  const { home, page, ui } = await openAlpha(t);
  await ui.go("servers", "alpha", "settings");
  await ui.fill("Call timeout", "77");
  await ui.press("Save");
  await page.getByText("Unsaved changes").waitFor({ state: "detached" });
  await ui.fill("Name", "beta");
  await ui.press("Save");
  await ui.sees("this was different: Name.");
  await ui.press("Bring back the earlier settings");
  await ui.press("Save");
  await page.getByRole("heading", { name: "alpha" }).waitFor();
  assert.equal(savedServers(home).alpha.call_timeout_s, 77);
});
