// What the tests of the record share.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The calls that `patchbay activity --json` prints. */
export async function recorded(home, ...args) {
  const lines = (await home.ok("activity", "--json", ...args)).split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line));
}

/** The calls and gaps in the record of a running hub, oldest first. */
export async function entriesOf(hub, filter = {}) {
  return (await hub.api("list_activity", { filter, limit: 1000, oldest_first: true, bodies: true })).entries;
}

/** Every byte of the database, its log included. */
export function bytesOnDisk(home) {
  const names = readdirSync(home.state).filter((name) => name.startsWith("activity."));
  return Buffer.concat(names.map((name) => readFileSync(join(home.state, name))));
}
