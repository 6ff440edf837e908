// A wrong key can be entered again wherever it shows, and Preferences says which secret is whose.

import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../rig/index.mjs";
import { oauthService } from "../signin/service.mjs";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

const add = (hub, name, entry) => hub.api("save_server", { name, entry: JSON.stringify(entry), replacing: null });
const secretNames = async (hub) => (await hub.api("list_secrets")).names;
const variablesOf = async (hub, name) => (await hub.json(name, "whoami")).env;

/** A remote server that takes only the token `right-token`. */
const guardedServer = (home) => home.scriptedRemote("work", "http", "--authorization=Bearer right-token");

async function enter({ ui }, label, value) {
  await ui.dialog.getByLabel(label, { exact: true }).fill(value);
  await ui.press("Save", ui.dialog);
  await ui.dialog.waitFor({ state: "detached" });
}

test("a key that ends its server at the start is entered again beside the failure", async (t) => {
  const app = await openUi(t);
  const { home, hub, page, ui } = app;
  const check = 'if (process.env.API_KEY !== "right-key") { console.error("nope"); process.exit(1); }';
  const { command, args } = home.scripted("notes").entry;
  const entry = { command, args: ["--require", home.write("check.cjs", check), ...args] };
  await add(hub, "notes", { ...entry, input_vars: [{ name: "API_KEY", description: "From your account" }] });
  await hub.api("set_secrets", { values: { "notes/API_KEY": "wrong-key" } });
  await assert.rejects(hub.api("start_server", { name: "notes" }), { code: "exited" });

  await ui.go("servers", "notes");
  await ui.press("Change key", page.getByRole("alert"));
  await ui.sees("From your account", ui.dialog);
  await audit(page, "the keys of a server");
  await enter(app, "API_KEY", "right-key");
  await hub.untilState("notes", "running");
});

test("a running server's key is changed from its page, even one that was typed into the file", async (t) => {
  const env = { API_KEY: "wrong-key", OTHER_TOKEN: "stays-as-it-is" };
  const app = await openUi(t, (home) => ({ notes: home.scripted("notes", { env }) }), { start: ["notes"] });
  await app.ui.go("servers", "notes");
  await app.ui.press("Change key");
  await enter(app, "API_KEY", "right-key");
  const { API_KEY, OTHER_TOKEN } = await variablesOf(app.hub, "notes");
  assert.deepEqual([API_KEY, OTHER_TOKEN], ["right-key", "stays-as-it-is"]);
  assert.doesNotMatch(app.home.saved, /-key/);
});

test("a tool that fails has Change key beside its result", async (t) => {
  const servers = (home) => ({ alpha: home.scripted("alpha", { env: { API_KEY: "wrong-key" } }) });
  const app = await openUi(t, servers, { start: ["alpha"] });
  await app.ui.run("fail");
  await app.ui.press("Change key", app.ui.result);
  await enter(app, "API_KEY", "right-key");
  assert.equal((await variablesOf(app.hub, "alpha")).API_KEY, "right-key");
});

test("a wrong token offers to be changed, and no sign-in", async (t) => {
  const app = await openUi(t);
  const { home, hub, page, ui } = app;
  await add(hub, "work", { url: (await guardedServer(home)).url, auth_token: "wrong-token" });
  await assert.rejects(hub.api("start_server", { name: "work" }), { code: "unauthorized" });
  await ui.go("servers", "work", "settings");
  await ui.sees("401", page.getByRole("alert"));
  await page.getByLabel("Key", { exact: true }).waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /Sign in|Needs sign-in/);

  await ui.press("Change key", page.getByRole("alert"));
  await enter(app, "Key", "right-token");
  await hub.untilState("work", "running");
  assert.deepEqual(await secretNames(hub), ["work/auth_token"]);
});

test("a server that wants a token and has none is given one beside the failure", async (t) => {
  const app = await openUi(t);
  const { home, hub, ui } = app;
  await add(hub, "work", { url: (await guardedServer(home)).url });
  await assert.rejects(hub.api("start_server", { name: "work" }), { code: "unauthorized" });
  await ui.go("servers", "work");
  await ui.press("Sign in");
  await ui.sees(/key/, ui.dialog);
  await ui.press("Enter a key", ui.dialog);
  await enter(app, "Key", "right-token");
  await hub.untilState("work", "running");
  assert.doesNotMatch(home.saved, /right-token/);
});

test("a token that is typed over in the settings replaces the stored one, unless another server has it", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  const { url } = await guardedServer(home);
  await add(hub, "work", { url, auth_token: "wrong-token" });
  await ui.go("servers", "work", "settings");
  const retype = async (token) => {
    await ui.fill("Key", token);
    await ui.press("Save");
    await page.getByText("Unsaved changes").waitFor({ state: "detached" });
  };
  await assert.rejects(hub.api("start_server", { name: "work" }), { code: "unauthorized" });
  await retype("right-token");
  assert.deepEqual(await secretNames(hub), ["work/auth_token"]);
  await hub.untilState("work", "running");

  await add(hub, "twin", { url, auth_token: "${secret:work/auth_token}" });
  await retype("third-token");
  assert.equal(await hub.text("twin", "echo", { text: "still works" }), "still works");
});

test("a key of several lines is pasted whole", async (t) => {
  const servers = (home) => ({ notes: home.scripted("notes", { env: { PEM_KEY: "wrong-key" } }) });
  const { hub, page, ui } = await openUi(t, servers, { permissions: ["clipboard-read", "clipboard-write"] });
  await ui.go("servers", "notes");
  await ui.press("Change key");
  await ui.dialog.getByLabel("PEM_KEY").click();
  await page.evaluate(() => navigator.clipboard.writeText("first line\nsecond line"));
  await page.keyboard.press("Control+v");
  await ui.press("Save", ui.dialog);
  await ui.dialog.waitFor({ state: "detached" });
  assert.equal((await variablesOf(hub, "notes")).PEM_KEY, "first line\nsecond line");
});

test("a first sign-in is asked for with no header and no terminal command", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  await add(hub, "work", (await oauthService(home)).entry);
  await assert.rejects(hub.api("start_server", { name: "work" }), { code: "unauthorized" });
  await ui.go("servers", "work");
  assert.doesNotMatch(await page.getByRole("alert").innerText(), /WWW-Authenticate|invalid_token|patchbay login|page/);
});

test("Preferences says which servers use a secret, and who loses one that is deleted", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  await add(hub, "notes", home.scripted("notes", { env: { API_KEY: "a-key-in-use" } }).entry);
  await hub.api("set_secrets", { values: { spare: "a-spare-key" } });
  await ui.go("preferences");
  const row = (name) => page.getByRole("listitem").filter({ hasText: name });
  await ui.sees("Used by notes", row("notes/API_KEY"));
  await ui.sees("No server uses it", row("spare"));
  await audit(page, "the secrets");
  await ui.press("Delete notes/API_KEY");
  await ui.sees(/for good.*notes/, ui.dialog);
});

test("the keys in a linked client's backup are no secret to list, replace or delete", async (t) => {
  const { home, hub, page, ui } = await openUi(t);
  home.write(".cursor/mcp.json", { mcpServers: { wiki: { command: "wiki", env: { API_KEY: "a-key-of-wiki" } } } });
  await home.ok("link", "cursor");
  await ui.go("preferences");
  await until("the key of wiki", () => page.getByText("wiki/API_KEY").count());
  assert.equal(await page.getByText("backups/").count(), 0);

  const name = home.storedSecretNames.find((stored) => stored.startsWith("backups/"));
  await assert.rejects(hub.api("remove_secret", { name }), { code: "usage" });
  await assert.rejects(hub.api("set_secrets", { values: { [name]: "x" } }), { code: "usage" });
  await home.ok("unlink", "cursor");
});
