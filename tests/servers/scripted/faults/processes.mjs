// Faults of a server as a process.

import { spawn } from "node:child_process";

const LINGER_MS = 120_000;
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
  "start-after": { start: ({ server, value }) => server.pass(value) },

  /** Exits with status 4 just after it has listed its tools. */
  "short-lived": {
    request({ exchange }) {
      if (exchange.method === "tools/list") setTimeout(() => process.exit(4), 150);
    },
  },

  /** Outlives its stdin, and ignores SIGTERM. */
  stubborn: {
    start({ server }) {
      process.on("SIGTERM", () => server.note("sigterm"));
      process.stdout.on("error", () => {});
      setTimeout(() => process.exit(0), LINGER_MS);
    },
    end: () => true,
  },

  /** Has a child that holds its stdout and stderr, and ignores SIGTERM. */
  child: {
    start({ server }) {
      const script = `trap '' TERM; exec sleep ${LINGER_MS / 1000}`;
      const child = spawn("/bin/sh", ["-c", script], { stdio: ["ignore", "inherit", "inherit"] });
      server.note("child", { child: child.pid });
    },
  },

  /** Writes a banner, a JSON log line, bytes that are not UTF-8 and an empty line to stdout, and more at each call. */
  noisy: {
    start: () => write(process.stdout, Buffer.from('Gadget 2.0 is up\n{"severity":"info"}\n\xc3\x28\n\n', "latin1")),
    request: ({ exchange }) => exchange.method === "tools/call" && write(process.stdout, "on it\n"),
  },

  /** Serves only once somebody has read 8 MiB from its stderr. */
  "stderr-flood": {
    start: () => write(process.stderr, `${"z".repeat(4 << 20)}\n${`${"z".repeat(255)}\n`.repeat(1 << 14)}`),
  },
};
