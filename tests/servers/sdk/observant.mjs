// A server on the official TypeScript SDK 1.x that reports what it was started with, and what its client told it.
//
//   --roots=early        asks for the roots a moment after the handshake, as the reference servers do, and keeps them
//   --roots=for-listing  lists nothing until it has them
//   --more-tools=FILE    also lists a tool for each word in that file
//   --start-after=FILE   reads nothing until that file exists

import { existsSync, readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const text = { type: "string" };
const { values: flags, positionals } = parseArgs({
  options: { roots: text, "more-tools": text, "start-after": text },
  allowPositionals: true,
});
const moreTools = flags["more-tools"] ? readFileSync(flags["more-tools"], "utf8").split(" ").filter(Boolean) : [];

const server = new Server({ name: "observant", version: "1.0.0" }, { capabilities: { tools: {} } });
let roots = null;

async function askForRoots() {
  if (server.getClientCapabilities().roots) roots = (await server.listRoots()).roots.map(({ uri }) => uri);
}

server.oninitialized = async () => {
  if (flags.roots !== "early") return;
  await pause(300);
  await askForRoots();
};

server.setRequestHandler(ListToolsRequestSchema, async () => {
  if (flags.roots === "for-listing") await askForRoots();
  const names = ["report", ...moreTools];
  if (server.getClientCapabilities().sampling) names.push("summarise");
  return { tools: names.map((name) => ({ name, inputSchema: { type: "object" } })) };
});

server.setRequestHandler(CallToolRequestSchema, () => {
  const { pid, env } = process;
  const report = { pid, cwd: process.cwd(), env, roots, positionals, capabilities: server.getClientCapabilities() };
  return { content: [{ type: "text", text: JSON.stringify(report) }] };
});

while (flags["start-after"] && !existsSync(flags["start-after"])) await pause(20);
await server.connect(new StdioServerTransport());
