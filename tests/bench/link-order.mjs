// Prints the functions that a hub and a bridge run, for scripts/link-order. PATCHBAY must have its symbols.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "../rig/client.mjs";
import { ERAS, PATCHBAY, scratchHome } from "../rig/index.mjs";
import { StdioWire } from "../rig/wires.mjs";
import { lightEntry } from "../soak/setting.mjs";

/** On each route. A function that is entered this often counts as part of a call. */
const CALLS = 400;

const home = scratchHome();
const profiles = home.folder("profiles");
const CALLGRIND = ["--tool=callgrind", "--quiet", "--demangle=no", "--compress-strings=no", "--separate-recs=1"];
const traced = (...args) =>
  home.run("valgrind", [...CALLGRIND, `--callgrind-out-file=${profiles}/%p`, PATCHBAY, ...args]);

async function use(client, tool, calls) {
  await client.untilListed(tool);
  for (let call = 0; call < calls; call++) await client.text(tool, { call });
}

async function runHub(args, calls) {
  const program = traced("serve", ...args);
  await program.until("it wrote port.json", () => home.portFile?.pid === program.pid);
  const hub = await home.hub();
  await use(await hub.client(), "light__t0", calls);
  const bridge = await Client.open(new StdioWire(traced("connect", "--server", "light")));
  await use(bridge, "t0", calls);
  await bridge.close();
  for (const era of ERAS) await use(await hub.client({ era, name: era }), "scripted__whoami", calls);
  await home.ok("quit");
  await program.finished();
}

/** The start of a symbol, without the hashes that change from build to build. */
const patternFor = (symbol) =>
  symbol
    .replace(/17h[0-9a-f]{16}E.*|\.\d+$/, "")
    .replace(/Cs[0-9A-Za-z]{8,11}_/g, "Cs*_")
    .slice(0, 140);

/** How often each Rust function was entered. */
function countEntries() {
  const entries = new Map();
  for (const file of readdirSync(profiles)) {
    const profile = readFileSync(join(profiles, file), "utf8");
    for (const [, symbol, count] of profile.matchAll(/^cfn=(_[ZR][\w$.]+)\ncalls=(\d+)/gm)) {
      const name = patternFor(symbol);
      entries.set(name, Math.max(entries.get(name) ?? 0, Number(count)));
    }
  }
  return entries;
}

/** The patterns that stand for many copies of a generic function, of which most never run. */
function broadPatterns() {
  const copies = new Map();
  const symbols = execFileSync("nm", ["--just-symbols", PATCHBAY], { encoding: "utf8", maxBuffer: 1 << 28 });
  for (const name of symbols.split("\n").map(patternFor)) copies.set(name, (copies.get(name) ?? 0) + 1);
  return new Set([...copies.keys()].filter((name) => copies.get(name) > 2));
}

try {
  home.save({ light: lightEntry("light", 2), scripted: home.scripted("scripted", "--era=modern") });
  await runHub([], CALLS);
  await runHub(["--background"], 1);
  const [entries, broad] = [countEntries(), broadPatterns()];
  const groups = [[], [], [], []];
  for (const [name, count] of entries) groups[(count >= CALLS ? 0 : 2) + Number(broad.has(name))].push(name);
  console.log(groups.map((names) => names.sort().join("\n")).join("\n\n"));
} finally {
  await home.close();
}
