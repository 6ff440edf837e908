// Measures a client's start with three real servers: run by npx, linked, and linked and locked. Linux only.
// It needs npm's registry, and asserts nothing about the figures.
// Usage: PATCHBAY=target/release/patchbay node tests/bench/startup.mjs

import { readFileSync } from "node:fs";
import { homeWithPublicRegistries, slowOk } from "../packages/public.mjs";
import { Client } from "../rig/client.mjs";
import { processesIn, proportionalMemoryOf } from "../rig/proc.mjs";
import { StdioTransport } from "../rig/transports.mjs";
import { median } from "./median.mjs";

const ROUNDS = 5;
const VERSION = "2026.8.31";
const CALLS = {
  memory: ["read_graph", {}],
  filesystem: ["list_allowed_directories", {}],
  everything: ["echo", { message: "hi" }],
};
const NAMES = Object.keys(CALLS);

const home = homeWithPublicRegistries();
const project = home.folder("project");
const entries = {};
for (const name of NAMES)
  entries[name] = { command: "npx", args: ["-y", `@modelcontextprotocol/server-${name}@${VERSION}`] };
entries.filesystem.args.push(project);
const clientFile = home.write(".claude.json", { mcpServers: entries });

/** Starts a server as the client's file now says, and lists its tools. */
async function open(name) {
  const { command, args, env } = JSON.parse(readFileSync(clientFile, "utf8")).mcpServers[name];
  const client = await Client.open(new StdioTransport(home.run(command, args, { cwd: project, env })));
  await client.list();
  return { client, call: () => client.text(...CALLS[name]) };
}

async function closeAll(servers) {
  await Promise.all(servers.map(({ client }) => client.close()));
  await home.cli("quit");
}

async function measureOnce() {
  let began = performance.now();
  const alone = await open("memory");
  await alone.call();
  const firstResultMs = performance.now() - began;
  await closeAll([alone]);

  began = performance.now();
  const firstWindow = await Promise.all(NAMES.map(open));
  const allListedMs = performance.now() - began;
  const servers = [...firstWindow, ...(await Promise.all(NAMES.map(open)))];
  for (const { call } of servers) await call();
  let memoryMb = 0;
  for (const pid of processesIn(home)) memoryMb += proportionalMemoryOf(pid);
  await closeAll(servers);
  return { allListedMs, firstResultMs, memoryMb };
}

async function measure() {
  // The first round fills the caches.
  await measureOnce();
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push(await measureOnce());
  const medians = {};
  for (const figure of Object.keys(rounds[0]))
    medians[figure] = Math.round(median(rounds.map((round) => round[figure])));
  return medians;
}

try {
  const direct = await measure();
  await slowOk(home, "link", "claude-code");
  const linked = await measure();
  await slowOk(home, "lock", "--all");
  const locked = await measure();
  const ratios = {};
  for (const figure of Object.keys(direct)) ratios[figure] = Number((locked[figure] / direct[figure]).toFixed(2));
  console.table({ direct, linked, locked, "locked / direct": ratios });
} finally {
  await home.close();
}
