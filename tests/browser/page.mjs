// The UI in Chromium, entered as a user enters it: by the link of `patchbay open`.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { scratchHome, until } from "../rig/index.mjs";
import { TIMEOUT_MS } from "../rig/waiting.mjs";
import { WORDS_OF_THE_CODE } from "../rig/words.mjs";

/** The system's Chromium. If there is none, Playwright looks for its own. */
function findChromium() {
  for (const name of ["chromium", "chromium-browser", "google-chrome"]) {
    for (const folder of process.env.PATH.split(delimiter)) {
      if (existsSync(join(folder, name))) return join(folder, name);
    }
  }
  return undefined;
}

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? findChromium() });
after(() => browser.close());

/**
 * Starts a hub with the servers that `serversOf(home)` gives, starts the servers named in `start`, and opens the UI.
 * The test fails if the page throws, breaks its content security policy, asks any other origin for anything, or shows a
 * word that only the code uses.
 */
export async function openUi(t, serversOf = () => ({}), { start = [], inBackground = false, ...options } = {}) {
  const home = scratchHome(t);
  const servers = serversOf(home);
  const hub = inBackground ? await startInBackground(home) : await home.serve(servers);
  await Promise.all(start.map((name) => hub.api("start_server", { name })));

  const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, ...options });
  context.setDefaultTimeout(TIMEOUT_MS);
  const faults = [];
  home.onClose(() => context.close());
  t.after(() => assert.deepEqual(faults, []));
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => {
    if (line.text().includes("Content Security Policy")) faults.push(line.text());
  });
  await page.addInitScript(throwOnWords, WORDS_OF_THE_CODE.source);
  page.on("request", (request) => {
    const url = request.url();
    if (url.startsWith("http") && !url.startsWith(hub.url("/"))) faults.push(url);
  });

  const ui = new Ui(page);

  const link = (await home.ok("open", "--print")).trim();
  await page.goto(link);
  await page.getByRole("navigation", { name: "Sidebar" }).waitFor();
  return { home, hub, servers, link, page, ui };
}

/** Runs in the page. Data, which is set in a monospaced font, may have any word. */
function throwOnWords(pattern) {
  const words = new RegExp(pattern, "i");
  const check = (node) => {
    if (node.nodeType !== Node.TEXT_NODE) return node.childNodes.forEach(check);
    const isData = node.parentElement?.closest("pre, code, .mono, .cm-editor, style");
    if (!isData && words.test(node.data)) throw new Error(`a word of the code is shown: ${node.data}`);
  };
  const observer = new MutationObserver((changes) => changes.forEach(({ addedNodes }) => addedNodes.forEach(check)));
  observer.observe(document, { childList: true, subtree: true });
}

/** The hub that `patchbay open` starts. Unlike `patchbay serve`, it starts even if servers.json is broken. */
async function startInBackground(home) {
  await home.ok("open", "--print");
  return home.hub();
}

/** The UI with one scripted server, `alpha`, running. */
export function openAlpha(t, options) {
  return openUi(t, (home) => ({ alpha: home.scripted("alpha") }), { start: ["alpha"], ...options });
}

/** The steps that most tests take. Each waits for the element that it needs. */
class Ui {
  #requests = [];

  constructor(page) {
    this.page = page;
    page.on("websocket", (socket) => socket.on("framesent", ({ payload }) => this.#requests.push(JSON.parse(payload))));
    this.result = page.getByRole("region", { name: "Result" });
    this.dialog = page.getByRole("dialog");
  }

  /** Goes to the view at `#/SEGMENT/SEGMENT/…`. */
  go(...segments) {
    return this.page.evaluate((hash) => void (location.hash = hash), `#/${segments.map(encodeURIComponent).join("/")}`);
  }

  /** Clicks the first button of that name. */
  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).first().click();
  }

  /** Replaces what a field or an editor holds. */
  async fill(label, text) {
    const field = this.page.getByLabel(label, { exact: true });
    const isEditor = await field.evaluate((element) => element.isContentEditable);
    if (!isEditor) return field.fill(text);

    // When Playwright types over coloured text, Chromium tries to keep the colour inline, against the security policy.
    await field.press("ControlOrMeta+a");
    if (text === "") return field.press("Backspace");
    await field.evaluate((element, pasted) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", pasted);
      element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }, text);
  }

  /** What a field or an editor holds. */
  valueOf(label, within = this.page) {
    return within.getByLabel(label, { exact: true }).evaluate((field) => {
      if (!field.isContentEditable) return field.value;
      if (field.querySelector(".cm-placeholder")) return "";
      return [...field.querySelectorAll(".cm-line")].map((line) => line.textContent).join("\n");
    });
  }

  /** Waits until the page has sent a request of that method, and gives the params of the latest. */
  async sent(method) {
    const request = await until(`a request of ${method}`, () => this.#requests.findLast((r) => r.method === method));
    return request.params;
  }

  /** From now until a reload, requests of that method get `reply`, and do not reach the hub. */
  replyWith(method, reply) {
    const intercept = ({ method, reply }) => {
      const { send } = WebSocket.prototype;
      WebSocket.prototype.send = function (text) {
        const request = JSON.parse(text);
        if (request.method !== method) return send.call(this, text);
        this.dispatchEvent(new MessageEvent("message", { data: JSON.stringify({ id: request.id, reply }) }));
      };
    };
    return this.page.evaluate(intercept, { method, reply });
  }

  sees(text, within = this.page) {
    return within.getByText(text).first().waitFor();
  }

  async openTool(server, tool) {
    await this.go("servers", server, "tools", tool);
    await this.page.getByRole("heading", { name: tool, exact: true }).waitFor();
  }

  /** Runs one of alpha's tools from its form. */
  async run(tool, fields = {}) {
    await this.openTool("alpha", tool);
    for (const [label, text] of Object.entries(fields)) await this.fill(label, text);
    await this.press("Run");
  }
}
