// Clients in the page: the first screen's offer, links, the grid, profiles and a client's tool list.

import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { entriesIn, KEY, threeClients } from "../clients/desk.mjs";
import { until } from "../rig/index.mjs";
import { audit } from "./audit.mjs";
import { openUi } from "./page.mjs";

/** As `openUi`, in a home that has the clients of `threeClients`. It gives what both of those give. */
async function openWithClients(t, serversOf = () => ({}), options) {
  let clients;
  function setUp(home) {
    clients = threeClients(home);
    return serversOf(home);
  }
  const opened = await openUi(t, setUp, options);
  return { ...opened, ...clients };
}

for (const colorScheme of ["light", "dark"]) {
  test(`a client is linked, limited by a profile and put in search mode, in ${colorScheme}`, async (t) => {
    const { hub, page, ui } = await openWithClients(t, undefined, { colorScheme, reducedMotion: "reduce" });
    await ui.sees("Found in your clients");
    await audit(page, "the offer");
    await ui.press("Link 3 clients");
    await ui.press("Link Claude Desktop", ui.dialog);
    await ui.sees("saved as alpha", ui.dialog);
    await ui.press("Skip");
    await ui.sees("gamma/GITHUB_TOKEN", ui.dialog);
    await ui.dialog.getByLabel("Combine into one server").check();
    await ui.sees("gets a new profile", ui.dialog);
    assert.ok(!(await ui.dialog.textContent()).includes(KEY));
    await audit(page, "the difference");
    await ui.press("Link Codex CLI", ui.dialog);

    const codex = await hub.client({ name: "codex" });
    await page.getByLabel("beta in Codex CLI").click();
    await codex.untilListed("beta__echo");
    await audit(page, "the grid");

    await ui.press("Edit the profile codex");
    await ui.dialog.getByLabel("gamma").click();
    await until("gamma to go", async () => !(await codex.names()).includes("gamma__echo"));
    await ui.press("All tools", ui.dialog.getByRole("listitem").filter({ hasText: "beta" }));
    await ui.dialog.getByLabel("crash").click();
    await until("crash to go", async () => !(await codex.names()).includes("beta__crash"));
    await audit(page, "a profile");
    await ui.press("Done");

    await page.getByRole("link", { name: "Codex CLI" }).first().click();
    const tools = page.getByRole("region", { name: "Tools" });
    await ui.sees("beta__echo", tools);
    assert.deepEqual(await tools.getByRole("rowheader").allTextContents(), await codex.names());
    await ui.sees("crash", page.getByRole("region", { name: "Hidden from this client" }));
    await page.getByLabel("Search mode").click();
    await ui.sees("approves them all");
    await ui.sees("search_tools", tools);
    await audit(page, "a client");

    await page.getByLabel("Profile", { exact: true }).selectOption("");
    await ui.press("Apply");
    await ui.sees(
      "alpha",
      page.getByRole("region", { name: "Hidden from this client" }).filter({ hasNotText: "profile" }),
    );
  });
}

test("a client that was refused for its unknown name is shown, and can be given a profile there", async (t) => {
  const { home, hub, page, ui } = await openWithClients(t);
  await hub.api("create_profile", { name: "work", servers: [] });
  await ui.go("clients");
  assert.equal((await home.cli("connect", "--client", "stray")).status, 1);

  const choice = page.getByLabel("Profile for stray");
  await choice.waitFor();
  await audit(page, "a refused name");
  await choice.selectOption("work");
  await ui.press("Allow stray");
  await choice.waitFor({ state: "detached" });
  assert.equal((await hub.api("list_clients")).rights.stray.profile, "work");
});

test("a tick in the grid adds an entry to a client's file, and another removes it", async (t) => {
  const { page, ui, texts, before } = await openWithClients(t, (home) => ({ other: home.scripted("other") }));
  await ui.go("clients");
  await page.getByLabel("other in Cursor").click();
  await until("the entry", () => entriesIn(texts().cursor).other);
  await page.getByRole("button", { name: "Unlink Cursor" }).waitFor();
  await page.getByLabel("other in Cursor").click();
  await ui.press("Remove other from Cursor", ui.dialog);
  await until("the entry to go", () => texts().cursor === before.cursor);
});

test("a file that changes after its preview gets a new preview, and is linked only after that", async (t) => {
  const { ui, files, texts } = await openWithClients(t);
  await ui.go("clients");
  await ui.press("Link Cursor");
  await ui.sees('"connect"', ui.dialog);
  appendFileSync(files.cursor, "// Later.\n");
  await ui.press("Link Cursor", ui.dialog);
  await ui.sees("has changed since", ui.dialog);
  assert.doesNotMatch(texts().cursor, /connect/);
  await ui.press("Link Cursor", ui.dialog);
  await ui.sees("Cursor is linked");
  assert.match(texts().cursor, /connect.*Later/s);
});

test("the servers that were found can be imported without linking, and mcp-remote as the remote server behind it", async (t) => {
  const url = "https://mcp.example.com/mcp";
  const { home, page, ui, texts, before } = await openWithClients(t, (home) => {
    home.write(".kiro/settings/mcp.json", { mcpServers: { docs: { command: "npx", args: ["mcp-remote", url] } } });
    return { beta: { command: "other-beta" } };
  });
  await ui.go("clients");
  await ui.press("Copy servers");
  await ui.dialog.getByRole("rowheader", { name: "Arguments" }).waitFor();
  await page.getByLabel("Connect without mcp-remote").check();
  await ui.dialog.getByText(url, { exact: true }).waitFor();
  await audit(page, "what was found");
  await ui.press("Copy 3 servers");
  await ui.sees("Copied 3 servers");
  const { beta, docs } = JSON.parse(home.saved).mcpServers;
  assert.deepEqual([beta.command, docs.url, texts()], ["other-beta", url, before]);
});

test("renaming or removing a server says what that means for a linked client", async (t) => {
  const { home, page, ui } = await openWithClients(t);
  await home.ok("link", "cursor");
  await ui.go("servers", "first", "settings");
  await ui.fill("Name", "second");
  await ui.press("Save");
  await ui.sees(/Cursor.*second/, page.locator(".toast"));
  await ui.press("Dismiss");
  await page.getByRole("heading", { name: "second" }).waitFor();
  await ui.press("Remove");
  await ui.sees("It stays listed in Cursor", ui.dialog);
  await ui.press("Remove", ui.dialog);
  await ui.sees("is still listed in Cursor", page.locator(".toast"));
});

test("an entry that would lose something is linked only by a tick, and all clients are unlinked at once", async (t) => {
  let file;
  const helped = { type: "http", url: "http://127.0.0.1:1/mcp", headersHelper: "headers.sh" };
  const { home, page, ui, texts, before } = await openWithClients(t, (home) => {
    file = home.write(".claude.json", { mcpServers: { helped, own: { command: "own" } } });
    return {};
  });
  await ui.go("clients");
  await ui.press("Link Claude Code");
  await ui.sees("Patchbay does not run a command to make headers", ui.dialog);
  await audit(page, "an entry that stays");
  await ui.dialog.getByLabel("Link helped anyway").check();
  await ui.sees("http://127.0.0.1:1/mcp", ui.dialog.locator(".import-server").first());
  await ui.press("Link Claude Code", ui.dialog);
  await ui.sees("Claude Code is linked");
  assert.equal(entriesIn(readFileSync(file, "utf8")).helped.args.at(-1), "helped");

  await home.ok("link", "cursor");
  await ui.press("Unlink all");
  await ui.press("Unlink Claude Code", ui.dialog);
  await ui.press("Unlink Cursor", ui.dialog);
  await ui.sees("Cursor is unlinked");
  assert.deepEqual([texts(), entriesIn(readFileSync(file, "utf8")).helped], [before, helped]);
});
