// The ways to read the record of calls: by the command line, by the control API, from an export and from the disk.

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { readIfPresent } from "../rig/files.mjs";

/** The calls that `patchbay activity --json` prints. */
export async function recorded(home, ...args) {
  const lines = (await home.ok("activity", "--json", ...args)).split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

/** The calls and gaps in the record of a running hub, oldest first. */
export async function entriesOf(hub, filter = {}) {
  return (await hub.api("list_activity", { filter, limit: 1000, oldest_first: true, bodies: true })).entries;
}

/** The rows of an exported CSV file, each as an object by the names in its header. */
export function rowsOfCsv(csv) {
  const rows = [[]];
  for (const [, quoted, plain, end] of csv
    .replace(/^\ufeff/, "")
    .matchAll(/(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy)) {
    rows.at(-1).push(quoted?.replaceAll('""', '"') ?? plain);
    if (end === "\r\n") rows.push([]);
  }
  const [header, ...calls] = rows.slice(0, -1);
  return calls.map((cells) => Object.fromEntries(cells.map((cell, index) => [header[index], cell])));
}

/** Every byte of the database, its write-ahead log included. */
export function bytesOnDisk(home) {
  const names = readdirSync(home.state).filter((name) => name.startsWith("activity."));
  // SQLite may move the log into the database and delete it at any moment. Reading the log first then misses nothing.
  const logFirst = names.sort().reverse();
  const contents = logFirst.map((name) => readIfPresent(join(home.state, name)) ?? Buffer.alloc(0));
  return Buffer.concat(contents);
}
