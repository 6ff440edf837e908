// The test's side of a server: its entry, its process if it listens, and a scripted server's journal and gates.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scriptedServer } from "./programs.mjs";
import { until } from "./waiting.mjs";

/** A server that the test runs itself. It takes `--port=N` and prints its port. */
export class Listener {
  constructor(home, { command, args }, transport) {
    Object.assign(this, { home, command, args, transport });
  }

  /** Starts it, on the port that it had before if it has run. */
  async start() {
    this.program = this.home.run(this.command, [...this.args, ...(this.port ? [`--port=${this.port}`] : [])]);
    this.port = Number((await this.program.printed(/^(\d+)\n/))[1]);
    return this;
  }

  kill() {
    return this.program.kill();
  }

  async restart() {
    await this.kill();
    await this.start();
  }

  get origin() {
    return `${this.transport === "websocket" ? "ws" : "http"}://127.0.0.1:${this.port}`;
  }

  get url() {
    return this.origin + { http: "/mcp", sse: "/sse", websocket: "/" }[this.transport];
  }

  get entry() {
    return { transport: this.transport, url: this.url };
  }
}

/** A scripted server: see servers/scripted/main.mjs for its flags and tools.mjs for its tools. */
export class Scripted {
  constructor(folder, name, traits) {
    this.folder = folder;
    mkdirSync(folder, { recursive: true });
    const flags = traits.filter((trait) => typeof trait === "string");
    this.keys = Object.assign({}, ...traits.filter((trait) => typeof trait === "object"));
    /** Its entry for `servers.json`. */
    this.entry = { ...scriptedServer(`--folder=${folder}`, `--name=${name}`, ...flags), ...this.keys };
  }

  /** Adds flags for its next start, while its entry stays the same. */
  behave(...flags) {
    writeFileSync(join(this.folder, "flags"), flags.join("\n"));
  }

  /** Lets everything that waits at the gate go on. */
  open(gate) {
    writeFileSync(join(this.folder, `${gate}.open`), "");
  }

  /** The journal's entries of one kind: start, child, message, cancelled, http, stdin-closed or sigterm. */
  journal(event) {
    const path = join(this.folder, "journal");
    const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
    return lines.map((line) => JSON.parse(line)).filter((entry) => !event || entry.event === event);
  }

  get starts() {
    return this.journal("start");
  }

  /** The ids of its processes, past and present, and of their children. */
  get pids() {
    return [...this.starts.map(({ pid }) => pid), ...this.journal("child").map(({ child }) => child)];
  }

  /** The requests and notifications of that method that it has received. */
  received(method) {
    return this.journal("message").flatMap(({ message }) => (message.method === method ? [message] : []));
  }

  /** Waits for a request or notification of that method, and gives it. */
  untilReceived(method, times = 1) {
    return until(`${times} × ${method} to reach the server`, () => this.received(method)[times - 1]);
  }

  /** Waits until a call has been cancelled, and gives the arguments of all that were. */
  async untilCancelled() {
    const cancelled = () => this.journal("cancelled").filter(({ message }) => message.method === "tools/call");
    await until("the server to see a cancellation", () => cancelled().length);
    return cancelled().map(({ message }) => message.params.arguments);
  }

  calls(tool) {
    return this.received("tools/call").filter(({ params }) => params.name === tool);
  }

  untilCalled(tool, times = 1) {
    return until(`${times} call(s) of ${tool} to reach the server`, () => this.calls(tool).length >= times);
  }
}
