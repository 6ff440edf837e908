// A desktop of the test's own: an X server, a session bus, a tray host, and the real app on them.

import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { Builder, By, error, Key } from "selenium-webdriver";
import { freePort, withTimeout, isRunning, PATCHBAY, TESTS, until } from "../rig/index.mjs";
import { warnIfStale } from "../rig/programs.mjs";
import { Tray } from "./tray.mjs";

const DESKTOP = process.env.PATCHBAY_DESKTOP ?? join(dirname(PATCHBAY), "patchbay-desktop");
warnIfStale(DESKTOP);

/** The bus's config names no service folders, so the bus starts no program by itself. */
const busConfig = (socket) => `<busconfig>
  <type>session</type>
  <listen>unix:path=${socket}</listen>
  <policy context="default"><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
</busconfig>`;

/** Starts a desktop that lasts as long as `home`. With `tray: false` the desktop cannot show tray icons. */
export async function startDesktop(home, { tray = true } = {}) {
  const runtime = home.folder("runtime");
  chmodSync(runtime, 0o700);
  const xvfb = home.run("Xvfb", ["-displayfd", 1, "-screen", 0, "1440x900x24", "-nolisten", "tcp", "-noreset"]);
  // Unlike SIGKILL, SIGTERM lets Xvfb remove its socket and lock.
  home.onClose(() => xvfb.kill("SIGTERM"));
  const config = home.write("bus.conf", busConfig(join(runtime, "bus")));
  const bus = home.run("dbus-daemon", [`--config-file=${config}`, "--print-address", "--nofork"]);
  const env = {
    DISPLAY: `:${(await xvfb.printed(/^(\d+)\n/))[1]}`,
    DBUS_SESSION_BUS_ADDRESS: (await bus.printed(/^(.+)\n/))[1],
    XDG_RUNTIME_DIR: runtime,
    NO_AT_BRIDGE: "1",
  };
  const desktop = new Desktop(home, env, tray ? await Tray.host(env.DBUS_SESSION_BUS_ADDRESS) : undefined);
  home.onClose(() => desktop.tray?.close());
  return desktop;
}

class Desktop {
  constructor(home, env, tray) {
    this.home = home;
    this.env = env;
    this.tray = tray;
  }

  /** Starts the app, and gives its process. */
  launch(...args) {
    return this.home.run(DESKTOP, args, { env: this.env });
  }

  /** Starts the app under WebDriver, and gives its window. */
  async drive() {
    const port = await freePort();
    const env = { ...this.env, TAURI_WEBVIEW_AUTOMATION: "true" };
    // The driver gets a process group of its own, so that the app and WebKit's processes can be ended with it.
    const server = this.home.run("WebKitWebDriver", [`--port=${port}`, "--host=127.0.0.1"], { env, detached: true });
    this.home.onClose(() => {
      if (isRunning(server.pid)) process.kill(-server.pid, "SIGKILL");
    });
    const url = `http://127.0.0.1:${port}`;
    await server.until("it listens", () => fetch(`${url}/status`).catch(() => false));
    const capabilities = { browserName: "wry", "webkitgtk:browserOptions": { binary: DESKTOP, args: [] } };
    return new Window(
      await withTimeout("the window", new Builder().usingServer(url).withCapabilities(capabilities).build()),
    );
  }

  async #x11(verb) {
    const program = this.home.run("python3", [join(TESTS, "window/x11.py"), verb], { env: this.env });
    const { status, stdout, stderr } = await program.finished();
    if (status !== 0) throw new Error(stderr);
    return Number(stdout);
  }

  windowCount() {
    return this.#x11("count");
  }

  untilWindows(count) {
    return until(`${count} window(s)`, async () => (await this.windowCount()) === count);
  }

  async pressClose() {
    await this.untilWindows(1);
    await this.#x11("close");
  }

  async closeWindow() {
    await this.pressClose();
    await this.untilWindows(0);
  }
}

/** The page in the real window. Each method waits for the element that it needs. */
class Window {
  constructor(driver) {
    this.driver = driver;
  }

  #retry(what, attempt) {
    const temporaryErrors = [
      error.NoSuchElementError,
      error.StaleElementReferenceError,
      error.ElementNotInteractableError,
    ];
    return until(what, () =>
      attempt().catch((failure) => {
        if (!temporaryErrors.some((kind) => failure instanceof kind)) throw failure;
      }),
    );
  }

  /** Waits until something that the CSS selector finds holds the text. */
  sees(selector, text) {
    let found = [];
    return until(
      () => `"${text}" in ${selector}, which has ${JSON.stringify(found)}`,
      async () => {
        const texts = (css) => [...document.querySelectorAll(css)].map((element) => element.textContent);
        found = await this.driver.executeScript(texts, selector);
        return found.some((content) => content.includes(text));
      },
    );
  }

  /**
   * Clicks the button, link or option whose text begins with `name` or whose label is `name`, in the open dialog if
   * there is one.
   */
  click(name) {
    const named = `(starts-with(normalize-space(), "${name}") or @aria-label="${name}")`;
    const reachable = "(ancestor::dialog or not(//dialog))";
    const enabled = 'not(ancestor-or-self::*[@disabled or @aria-disabled="true"])';
    const path = `//*[(self::button or self::a or @role="option") and ${named} and ${enabled} and ${reachable}]`;
    return this.#retry(`something named ${name} to click`, async () => {
      await this.driver.findElement(By.xpath(path)).click();
      return true;
    });
  }

  /** Clicks a dialog's button that ends the page. The driver would wait for ever for the end of an ordinary click. */
  async clickToLeave(name) {
    await this.sees("dialog button", name);
    const clickSoon = (text) => {
      const button = [...document.querySelectorAll("dialog button")].find(({ textContent }) => textContent === text);
      setTimeout(() => button.click());
    };
    await this.driver.executeScript(clickSoon, name);
  }

  #field(label) {
    const path = `//*[@aria-label="${label}" or @id=//label[.="${label}"]/@for]`;
    return this.#retry(`the field ${label}`, () => this.driver.findElement(By.xpath(path)));
  }

  async type(label, text) {
    await (await this.#field(label)).sendKeys(text);
  }

  /** Puts the text on the system's clipboard, and presses Ctrl+V in the field. */
  async paste(label, text) {
    const field = await this.#field(label);
    const supply = (event, content) => {
      event.clipboardData.setData("text/plain", content);
      event.preventDefault();
    };
    await this.driver.executeScript(
      `addEventListener("copy", (e) => (${supply})(e, arguments[0]), { once: true })`,
      text,
    );
    // The field needs a selection for Ctrl+C to work. The listener above then swaps the copied "x" for the text.
    for (const keys of ["x", Key.chord(Key.CONTROL, "a"), Key.chord(Key.CONTROL, "c"), Key.chord(Key.CONTROL, "v")]) {
      await field.sendKeys(keys);
    }
  }

  /** Invokes a Tauri command: `{ value }`, or `{ failure }`. */
  invoke(command, args = {}) {
    const invoke = (name, json) =>
      window.__TAURI_INTERNALS__.invoke(name, JSON.parse(json)).then(
        (value) => ({ value }),
        (failure) => ({ failure }),
      );
    return this.driver.executeScript(invoke, command, JSON.stringify(args));
  }

  /** After the window was closed, waits for the app to open a new window, and drives that. */
  async follow() {
    const handle = await until("a new window", async () => (await this.driver.getAllWindowHandles()).at(-1));
    await this.driver.switchTo().window(handle);
  }
}
