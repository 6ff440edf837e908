// A scratch home with Patchbay in it, and everything that a test starts there.

import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "./client.mjs";
import { deleteFolder, readIfPresent } from "./files.mjs";
import { Hub } from "./hub.mjs";
import { freePort, isRunning, Program } from "./processes.mjs";
import { PATCHBAY, sdkServer } from "./programs.mjs";
import { Listener, ScriptedServer } from "./servers.mjs";
import { userVariables } from "./system.mjs";
import { until } from "./waiting.mjs";
import { StdioTransport } from "./transports.mjs";

/** A home that lasts as long as the test `t`. Without `t`, call `close` yourself. */
export function scratchHome(t) {
  const home = new Home();
  t?.after(() => home.close());
  return home;
}

/**
 * Starts a hub with scripted servers in a new home, and gives the home, the hub and each server under its name.
 * A server's list holds what `Home.scripted` takes. The flag `--transport=…` makes a server remote.
 *
 * @template {string} Name
 * @param {Record<Name, Array<string | object>>} flagsAndKeysByName
 * @returns {Promise<{ home: Home, hub: Hub } & Record<Name, ScriptedServer>>}
 */
export async function serving(t, flagsAndKeysByName, options) {
  const home = scratchHome(t);
  const servers = {};
  for (const [name, flagsAndKeys] of Object.entries(flagsAndKeysByName)) {
    const transport = /--transport=(http|sse|websocket)/.exec(flagsAndKeys.join(" "))?.[1];
    if (transport) servers[name] = await home.scriptedRemote(name, transport, ...flagsAndKeys);
    else servers[name] = home.scripted(name, ...flagsAndKeys);
  }
  const hub = await home.serve(servers, options);
  return { home, hub, ...servers };
}

export class Home {
  /** The user's home folder: `HOME`, or on Windows `USERPROFILE`. */
  path = realpathSync.native(mkdtempSync(join(tmpdir(), "patchbay-test-")));
  /** Patchbay's own folder, `PATCHBAY_HOME`. */
  state = this.folder("state");
  serversFile = join(this.state, "servers.json");
  env = {
    ...userVariables(this),
    PATCHBAY_HOME: this.state,
    PATCHBAY_PORT: "0",
    PATCHBAY_SECRETS: "file",
  };
  #programs = [];
  #closers = [];

  /** Makes a folder in the home, and gives its path. */
  folder(name) {
    const path = join(this.path, name);
    mkdirSync(path, { recursive: true });
    return path;
  }

  /** Writes text, or anything else as JSON, to a file in the home, and gives its path. */
  write(name, content, options) {
    const path = join(this.path, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content, null, 2), options);
    return path;
  }

  /** Replaces `servers.json` in one step. A server is given as an entry, or as an object with an `entry`. */
  save(servers, otherKeys) {
    const draft = this.write("state/draft", { ...configOf(servers), ...otherKeys });
    renameSync(draft, this.serversFile);
  }

  /** The text of `servers.json`. */
  get saved() {
    return readFileSync(this.serversFile, "utf8");
  }

  /** Every name in `secrets.json`, with those that Patchbay keeps for itself. */
  get storedSecretNames() {
    return Object.keys(JSON.parse(readFileSync(join(this.state, "secrets.json"), "utf8")).store.values);
  }

  /** Writes a file for `--config` or `import`, and gives its path. */
  config(servers) {
    return this.write("config.json", configOf(servers));
  }

  /** Starts any program in the home. `env` adds to the home's variables, and a value of `undefined` unsets one. */
  run(command, args, { env, ...options } = {}) {
    const program = new Program(command, args.map(String), {
      cwd: this.path,
      env: { ...this.env, ...env },
      ...options,
    });
    this.#programs.push(program);
    return program;
  }

  /** Starts `patchbay`, and leaves it running. */
  spawn(args, options) {
    return this.run(PATCHBAY, args, options);
  }

  /** Runs `patchbay` to its end: `{ status, stdout, stderr }`. The last argument may be `{ input, env, cwd }`. */
  cli(...args) {
    const hasOptions = typeof args.at(-1) === "object";
    const { input, ...options } = hasOptions ? args.pop() : {};
    const program = this.spawn(args, options);
    program.child.stdin.end(input);
    return program.finished();
  }

  /** Runs `patchbay`, which must succeed, and gives its stdout. */
  async ok(...args) {
    const { status, stdout, stderr } = await this.cli(...args);
    if (status !== 0) throw new Error(`\`patchbay ${args.join(" ")}\` ended with ${status}:\n${stderr}`);
    return stdout;
  }

  /** Runs `patchbay COMMAND --json …`, which must succeed, and gives what it printed. */
  async json(command, ...args) {
    return JSON.parse(await this.ok(command, "--json", ...args));
  }

  /** Saves `servers`, if given, runs `patchbay serve`, and gives its hub. */
  async serve(servers, { settings, args = [], env } = {}) {
    if (servers) this.save(servers, settings && { settings });
    const program = this.spawn(["serve", ...args], { env });
    return this.hubOf(program);
  }

  /** Waits until `program`, which runs `patchbay serve`, has written `port.json`, and gives its hub. */
  hubOf(program) {
    return program.until("it wrote port.json", () => {
      const portFile = this.portFile;
      if (portFile?.pid !== program.pid) return undefined;
      return new Hub(this, portFile, program);
    });
  }

  /** What `port.json` says, if it is there. */
  get portFile() {
    const text = readIfPresent(join(this.state, "port.json"), "utf8");
    return text === undefined ? undefined : JSON.parse(text);
  }

  /** Waits for a hub that something else has started, such as `connect`. */
  hub() {
    return until("a hub", () => this.#runningHub());
  }

  #runningHub() {
    const portFile = this.portFile;
    if (!portFile || !isRunning(portFile.pid)) return undefined;
    return new Hub(this, portFile);
  }

  /** An MCP client on the stdio of `patchbay connect`. The other options are those of `Client`. */
  connect({ args = [], cwd = this.path, env, ...options } = {}) {
    const bridge = this.spawn(["connect", ...args], { cwd, env });
    return Client.open(new StdioTransport(bridge), options);
  }

  /**
   * A scripted server for Patchbay to start.
   * A string is a flag of the server, and an object has keys for its entry.
   */
  scripted(name, ...flagsAndKeys) {
    return new ScriptedServer(join(this.path, "scripted", name), name, flagsAndKeys);
  }

  /** A scripted server that listens, on the transport `http`, `sse` or `websocket`. Its process is `listener`. */
  async scriptedRemote(name, transport, ...flagsAndKeys) {
    const server = this.scripted(name, `--transport=${transport}`, ...flagsAndKeys);
    server.listener = await new Listener(this, server.entry, transport).start(await freePort());
    server.url = server.listener.url;
    server.entry = { ...server.listener.entry, ...server.entryKeys };
    return server;
  }

  /** A server on an official TypeScript SDK that listens, and asks for the bearer `token` if there is one. */
  async sdkRemote(era, transport, token) {
    const flags = [`--transport=${transport}`];
    if (token) flags.push(`--token=${token}`);
    return new Listener(this, sdkServer(era, ...flags), transport).start(await freePort());
  }

  /** Runs `closer` when the test ends, before its processes are ended. */
  onClose(closer) {
    this.#closers.push(closer);
  }

  /** Ends what was started from this home, and nothing else, and deletes it. */
  async close() {
    for (const closer of this.#closers.reverse()) await closer();
    await Promise.all(this.#programs.map((program) => program.kill()));
    // A background hub is not among the programs, since Patchbay started it.
    await this.#runningHub()?.end();
    for (const { child } of this.#programs) {
      for (const stream of child.stdio) stream?.destroy();
    }
    await deleteFolder(this.path);
  }
}

function configOf(servers) {
  const entries = Object.entries(servers).map(([name, server]) => [name, server.entry ?? server]);
  return { mcpServers: Object.fromEntries(entries) };
}
