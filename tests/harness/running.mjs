// Runs `patchbay test`, and picks from its report.

import assert from "node:assert/strict";
import { join } from "node:path";
import { TESTS } from "../rig/index.mjs";
import { Listener } from "../rig/servers.mjs";

export const faulty = (...flags) => ({
  command: process.execPath,
  args: [join(TESTS, "harness/faulty.mjs"), ...flags],
});

/** The URL of a faulty server on HTTP. */
export async function faultyUrl(home, ...flags) {
  return (await new Listener(home, faulty("--http", ...flags), "http").start()).url;
}

/** The arguments that make an entry, or something that has one, the target. */
export function stdio(server) {
  const { command, args, env = {} } = server.entry ?? server;
  const words = [...Object.entries(env).map((pair) => pair.join("=")), command, ...args];
  return ["--stdio", "--command", words.map((word) => `'${word}'`).join(" ")];
}

/** The report of the one server tested, with the exit status and ways to look things up. */
export async function report(home, ...args) {
  return read(await home.cli("test", "--json", ...args));
}

export function read({ status, stdout, stderr }) {
  assert.ok(stdout, `no report, and the status ${status}:\n${stderr}`);
  const [server] = JSON.parse(stdout).servers;
  const having = (wanted) => server.results.filter((it) => it.status === wanted).map(({ id }) => id);
  return {
    ...server,
    status,
    failed: having("failed"),
    warned: having("warned"),
    skipped: having("skipped"),
    of: (id) => server.results.find((result) => result.id === id),
    cases: server.results.filter(({ id }) => id.endsWith("]")),
  };
}

/** Leaves out the check that starts the server five more times. */
export const QUICK = ["--skip", "protocol.revisions"];
