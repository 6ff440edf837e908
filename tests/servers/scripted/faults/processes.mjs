// Faults of a server as a process.

import { spawn } from "node:child_process";

const MEBIBYTE = 1024 * 1024;
/** A process that resists being ended still ends by itself after this long. */
const LINGER_MS = 120_000;
const IS_WINDOWS = process.platform === "win32";
/** Windows has no SIGTERM. There a process is asked to end with Ctrl-C. */
const REQUEST_TO_END = IS_WINDOWS ? "SIGINT" : "SIGTERM";
const write = (stream, bytes) => new Promise((resolve) => stream.write(bytes, () => resolve()));

export const processes = {
  /** Complains of a missing key and exits with status 3. */
  "needs-key": {
    async start() {
      await write(process.stderr, "Error: the environment variable GADGET_API_KEY is required\n");
      process.exit(3);
    },
  },

  /** Reads nothing until the test opens the gate of that name. */
  "start-after": { start: ({ server, value }) => server.waitForGate(value) },

  /** Exits with status 4 just after it has listed its tools. The delay lets its start count as a success. */
  "short-lived": {
    request({ exchange }) {
      if (exchange.method === "tools/list") setTimeout(() => process.exit(4), 150);
    },
  },

  /** Outlives its stdin, and ignores SIGTERM. */
  stubborn: {
    start({ server }) {
      process.on(REQUEST_TO_END, () => server.writeJournal("sigterm"));
      process.stdout.on("error", () => {});
      setTimeout(() => process.exit(0), LINGER_MS);
    },
    end: () => true,
  },

  /** Has a child that holds its stdout and stderr, and ignores SIGTERM. */
  child: {
    start({ server }) {
      const stdio = ["ignore", "inherit", "inherit"];
      // On Windows, Node ends a child with its parent unless the child is detached.
      const child = IS_WINDOWS
        ? spawn(process.execPath, ["-e", `setTimeout(() => {}, ${LINGER_MS})`], { stdio, detached: true })
        : spawn("/bin/sh", ["-c", `trap '' TERM; exec sleep ${LINGER_MS / 1000}`], { stdio });
      server.writeJournal("child", { child: child.pid });
    },
  },

  /** Writes a banner, a JSON log line, bytes that are not UTF-8 and an empty line to stdout, and more at each call. */
  noisy: {
    start: () => write(process.stdout, Buffer.from('Gadget 2.0 is up\n{"severity":"info"}\n\xc3\x28\n\n', "latin1")),
    async request({ exchange }) {
      if (exchange.method === "tools/call") await write(process.stdout, "on it\n");
    },
  },

  /** Serves only once somebody has read 8 MiB from its stderr. */
  "stderr-flood": {
    start() {
      const longLine = `${"z".repeat(4 * MEBIBYTE)}\n`;
      const shortLine = `${"z".repeat(255)}\n`;
      return write(process.stderr, longLine + shortLine.repeat((4 * MEBIBYTE) / shortLine.length));
    },
  },
};
