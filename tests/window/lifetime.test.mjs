// When the app, its window and its hub come and go.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { isRunning, scratchHome, TESTS, until, untilGone } from "../rig/index.mjs";
import { startDesktop } from "./desktop.mjs";

/** A home with the saved server `alpha`, on a desktop. */
async function setUp(t, options) {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  return { home, desktop: await startDesktop(home, options) };
}

async function startAlpha(home) {
  const hub = await home.hub();
  return { hub, pid: (await hub.api("start_server", { name: "alpha" })).pid };
}

/** The command lines of a process's children, of theirs, and so on. */
function descendantsOf(ancestor) {
  const processes = readdirSync("/proc").flatMap((pid) => {
    try {
      const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
      return { pid, parent, command: readFileSync(`/proc/${pid}/cmdline`, "utf8") };
    } catch {
      // It is not a process, or it has just ended.
      return [];
    }
  });
  const below = (pid) => processes.flatMap((it) => (it.parent === pid ? [it.command, ...below(it.pid)] : []));
  return below(String(ancestor));
}

test("closing the window leaves the servers running, and the tray opens it again", async (t) => {
  const { home, desktop } = await setUp(t);
  const window = await desktop.drive();
  const { hub, pid } = await startAlpha(home);
  await window.sees("main header", "1 of 1 running");

  await desktop.closeWindow();
  assert.equal(await hub.text("alpha", "echo", { text: "still here" }), "still here");
  await desktop.tray.click("Open Patchbay");
  await window.follow();
  await window.sees("main header", "1 of 1 running");
  assert.equal((await hub.server("alpha")).pid, pid);

  await desktop.tray.click("Stop all");
  await window.sees("main header", "0 of 1 running");
  await desktop.tray.click("Start all");
  await window.sees("main header", "1 of 1 running");
});

test("where no tray can be shown, closing the window quits", async (t) => {
  const { home, desktop } = await setUp(t, { tray: false });
  const app = desktop.launch();
  const { pid } = await startAlpha(home);
  await desktop.closeWindow();
  assert.equal((await app.finished()).status, 0);
  await untilGone(pid);
});

test("with no session bus the window still opens, and SIGTERM quits cleanly", async (t) => {
  const { home, desktop } = await setUp(t, { tray: false });
  desktop.env.DBUS_SESSION_BUS_ADDRESS = `unix:path=${join(home.path, "no-bus")}`;
  const app = desktop.launch();
  const { pid } = await startAlpha(home);
  await desktop.untilWindows(1);
  await app.kill("SIGTERM");
  assert.equal((await app.finished()).status, 0);
  assert.equal(isRunning(pid), false);
});

test("the app started at login serves calls with no webview, and has one only while its window is open", async (t) => {
  const { home, desktop } = await setUp(t);
  const app = desktop.launch("--hidden");
  const hasWebview = () => descendantsOf(app.pid).some((command) => command.includes("WebKitWebProcess"));
  const client = await (await home.hub()).client();
  assert.equal(await client.text("alpha__echo", { text: "unseen" }), "unseen");
  await desktop.tray.item("● alpha: running");
  assert.match(descendantsOf(app.pid).join("\n"), /--name=alpha/);
  assert.doesNotMatch(descendantsOf(app.pid).join("\n"), /WebKit/);
  assert.equal(await desktop.windowCount(), 0);

  await desktop.tray.click("Open Patchbay");
  await until("a webview", hasWebview);
  await desktop.closeWindow();
  await until("the webview to end", () => !hasWebview());
});

test("a second launch opens the first one's window, unless it is for another home", async (t) => {
  const { home, desktop } = await setUp(t);
  const launchIn = (path) => {
    desktop.env.PATCHBAY_HOME = path;
    return desktop.launch();
  };
  const first = desktop.launch("--hidden");
  await desktop.tray.item("○ alpha: idle");
  symlinkSync(home.state, join(home.path, "alias"));
  assert.equal((await launchIn(join(home.path, "alias")).finished()).status, 0);
  await desktop.untilWindows(1);

  const other = launchIn(join(home.path, "other"));
  await desktop.untilWindows(2);
  await other.until("its own hub", () => existsSync(join(home.path, "other/port.json")));
  assert.deepEqual([first.hasExited, other.hasExited], [false, false]);
});

test("Quit names the clients that it cuts off, and ends the servers", async (t) => {
  const { home, desktop } = await setUp(t);
  const app = desktop.launch("--hidden");
  const { hub, pid } = await startAlpha(home);
  await hub.client({ name: "cursor" });
  await desktop.tray.click("Quit and disconnect Cursor");
  assert.equal((await app.finished()).status, 0);
  assert.equal(isRunning(pid), false);
});

test("Quit only detaches from patchbay serve", async (t) => {
  const { home, desktop } = await setUp(t);
  await home.serve();
  const app = desktop.launch("--hidden");
  const { hub, pid } = await startAlpha(home);
  await desktop.tray.item("● alpha: running");
  await desktop.tray.click("Quit");
  assert.equal((await app.finished()).status, 0);
  assert.equal((await hub.server("alpha")).pid, pid);
});

test("patchbay quit ends the app that hosts the hub", async (t) => {
  const { home, desktop } = await setUp(t);
  const app = desktop.launch("--hidden");
  await desktop.tray.item("○ alpha: idle");
  await home.ok("quit");
  assert.equal((await app.finished()).status, 0);
});

test("a ping opens the dashboard, from a model and from the tray", async (t) => {
  const { home, desktop } = await setUp(t);
  const window = await desktop.drive();
  const client = await (await home.hub()).client();
  await window.click("Clients");
  await window.sees("h1", "Clients");
  await client.call("patchbay_ping");
  await window.sees("h1", "Dashboard");

  await desktop.closeWindow();
  await desktop.tray.click("Show the dashboard");
  await window.follow();
  await window.sees("h1", "Dashboard");
});

test("a question that its client cannot answer opens the window", async (t) => {
  const { home, desktop } = await setUp(t);
  const window = await desktop.drive();
  const { hub } = await startAlpha(home);
  const client = await hub.client({ capabilities: {} });
  await desktop.closeWindow();

  const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
  const params = { message: "Which colour?", requestedSchema };
  const answer = client.json("alpha__ask", { method: "elicitation/create", params });
  await window.follow();
  await window.type("colour", "teal");
  await window.click("Send");
  assert.deepEqual((await answer).result, { action: "accept", content: { colour: "teal" } });
  await until("a system notification", () => desktop.tray.notifications.includes("alpha has a question"));
});

test("when the hub that it attached to dies, the app hosts one and goes on", async (t) => {
  const { home, desktop } = await setUp(t);
  const served = await home.serve();
  const window = await desktop.drive();
  await window.click("Preferences");
  await window.sees("main", "runs in patchbay serve");

  await served.program.kill();
  await window.sees("main", "runs in the desktop app");
  await window.click("alpha");
  await window.click("Start");
  await window.sees("main header", "Running");
  await desktop.tray.item("● alpha: running");
});

test("preferences of version 1 are read and kept, and start at login is a setting", async (t) => {
  const { home, desktop } = await setUp(t);
  home.write("state/window.json", readFileSync(join(TESTS, "window/fixtures/window-1.json"), "utf8"));
  const window = await desktop.drive();
  await window.sees("[aria-label='Sidebar width'][aria-valuenow='250']", "");
  assert.equal(await window.driver.executeScript("return innerWidth"), 1000);

  await window.invoke("set_preference", { key: "sidebarWidth", value: 260 });
  const { version, sidebarWidth, feedOpen } = JSON.parse(readFileSync(join(home.state, "window.json"), "utf8"));
  assert.deepEqual([version, sidebarWidth, feedOpen], [1, 260, false]);

  const entry = join(home.path, ".config/autostart/Patchbay.desktop");
  await window.click("Preferences");
  await window.type("Start at login", " ");
  await until("the autostart entry", () => existsSync(entry) && readFileSync(entry, "utf8").includes("--hidden"));
  assert.match(readFileSync(entry, "utf8"), /^Exec="\/.+\/patchbay-desktop" --hidden$/m);
  await window.sees("input:checked", "");
  await window.type("Start at login", " ");
  await until("the autostart entry to go", () => !existsSync(entry));
});

test("preferences of a later release are left alone", async (t) => {
  const { home, desktop } = await setUp(t, { tray: false });
  const later = '{"version": 2, "windowSize": "large"}';
  const file = home.write("state/window.json", later);
  const app = desktop.launch();
  await desktop.closeWindow();
  assert.equal((await app.finished()).status, 0);
  assert.equal(readFileSync(file, "utf8"), later);
});

test("the app ends the servers of a home that was moved away, and hosts the one that takes its place", async (t) => {
  const { home, desktop } = await setUp(t);
  const window = await desktop.drive();
  const { hub, pid } = await startAlpha(home);
  // A backup of a home in use has the address of the hub of that time.
  home.write("backup/servers.json", home.saved);
  home.write("backup/port.json", home.portFile);

  renameSync(home.state, `${home.state}.old`);
  await untilGone(pid);
  await window.invoke("set_preference", { key: "sidebarWidth", value: 260 });
  assert.ok(!existsSync(home.state), "the app has made a new home");
  renameSync(home.folder("backup"), home.state);

  await until("a hub in the restored home", () => home.portFile && home.portFile.token !== hub.ownerToken);
  const restored = await home.hub();
  assert.equal((await restored.api("hub_info")).kind, "desktop");
  assert.equal(await restored.text("alpha", "echo", { text: "back" }), "back");
});
