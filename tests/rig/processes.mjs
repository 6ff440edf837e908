// Starting processes, knowing whether they have ended, and finding ports for them.

import { spawn, spawnSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { basename } from "node:path";
import { IS_WINDOWS } from "./system.mjs";
import { until, withTimeout } from "./waiting.mjs";

/** The letters that give a process's state, or "" if there is no such process. */
function stateOf(pid) {
  if (process.platform !== "linux") {
    return spawnSync("ps", ["-o", "state=", "-p", String(pid)], { encoding: "utf8" }).stdout.trim();
  }
  try {
    // The state follows the program's name, which is in parentheses and may itself contain them.
    const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
    return stat.split(") ").at(-1)[0];
  } catch {
    return "";
  }
}

function takesSignals(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Whether the process exists and is not a zombie. */
export function isRunning(pid) {
  if (IS_WINDOWS) return takesSignals(pid);
  const state = stateOf(pid);
  return state !== "" && !state.startsWith("Z");
}

export function untilGone(...pids) {
  const what = () => `${pids.filter(isRunning)} to end`;
  return until(what, () => !pids.some(isRunning));
}

/** These ports are below the range from which Linux, macOS and Windows serve port 0 and outgoing connections. */
const FIRST_TEST_PORT = 20_000;
const TEST_PORT_PAIRS = 6000;

/** Gives a listener on that port of loopback, or `undefined` if the port is taken. */
async function tryToListen(port) {
  const listener = createServer().listen(port, "127.0.0.1");
  try {
    await once(listener, "listening");
    return listener;
  } catch (error) {
    if (error.code === "EADDRINUSE") return undefined;
    throw error;
  }
}

/**
 * A port on which nothing listens, and which neither the system nor another test will take while this process lives.
 * Tests use only even ports, and reserve one by listening on the odd port above it.
 */
export async function freePort() {
  while (true) {
    const port = FIRST_TEST_PORT + 2 * randomInt(TEST_PORT_PAIRS);
    const reservation = await tryToListen(port + 1);
    if (!reservation) continue;
    reservation.unref();

    const probe = await tryToListen(port);
    if (!probe) continue;
    await once(probe.close(), "close");
    return port;
  }
}

/** A child process, with all that it has written so far. */
export class Program {
  stdout = "";
  stderr = "";
  #isClosed = false;

  constructor(command, args, options) {
    this.label = [basename(command), ...args].join(" ").slice(0, 200);
    this.child = spawn(command, args, options);
    this.pid = this.child.pid;
    // A program may end without reading its input.
    this.child.stdin?.on("error", () => {});
    for (const stream of ["stdout", "stderr"]) {
      this.child[stream]?.setEncoding("utf8").on("data", (text) => {
        this[stream] += text;
      });
    }
    this.child.on("error", (error) => {
      this.stderr += error.message;
    });
    /** Gives the exit status, or the name of a signal, once the program has ended and its output is closed. */
    this.closed = new Promise((resolve) => {
      this.child.on("close", (status, signal) => {
        this.#isClosed = true;
        resolve(status ?? signal);
      });
    });
  }

  get hasExited() {
    return this.child.exitCode !== null || this.child.signalCode !== null;
  }

  /** Waits for the end of the program and of its output. `status` is a number, or the name of a signal. */
  async finished(timeout) {
    const status = await withTimeout(`\`${this.label}\` to finish`, this.closed, timeout);
    return { status, stdout: this.stdout, stderr: this.stderr };
  }

  /** Waits until the program has written `pattern` to `stream`, and gives the match. */
  printed(pattern, stream = "stdout") {
    return this.until(`${pattern} on its ${stream}`, () => pattern.exec(this[stream]));
  }

  /** Waits for a condition. If the program ends first, this fails at once and shows the program's stderr. */
  until(what, condition) {
    return until(`\`${this.label}\`: ${what}`, async () => {
      // The program may meet the condition and end while the condition is being tested.
      const wasClosed = this.#isClosed;
      const value = await condition();
      if (!value && wasClosed) throw new Error(`\`${this.label}\` ended before ${what}:\n${this.stderr}`);
      return value;
    });
  }

  /** Sends a signal, and waits for the program to exit. */
  async kill(signal = "SIGKILL") {
    this.child.kill(signal);
    await until(`\`${this.label}\` to exit on ${signal}`, () => this.hasExited);
  }
}
