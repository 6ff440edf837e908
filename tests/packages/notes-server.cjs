#!/usr/bin/env node
// The server in the `notes-mcp` package of registry.mjs. Like the official memory server, it keeps its data in its own
// folder. What differs between its versions is under `behaviour` in its package.json.

const { appendFileSync, existsSync, readFileSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { createInterface } = require("node:readline");
const library = require("notes-library");
const { version, behaviour } = require("./package.json");

const notesFile = join(__dirname, "notes.txt");
const settingsFile = join(__dirname, "settings.json");
const { extraTools = [], crash, emptySchemas, description = "Adds a note." } = behaviour;
if (crash) throw new Error(crash);

const schema = (properties) =>
  emptySchemas || library === "new schemas" ? { $schema: "draft-07" } : { type: "object", properties };
const tools = [
  { name: "about", description: "Says what runs.", inputSchema: schema({}), annotations: { readOnlyHint: true } },
  { name: "add", description, inputSchema: schema({ note: { type: "string" } }) },
  { name: "configure", description: "Changes a file of the package.", inputSchema: schema({}) },
  ...extraTools.map((name) => ({ name, description: "Is new.", inputSchema: schema({}) })),
];

async function call({ name, arguments: args = {} }) {
  if (args.gate) {
    writeFileSync(`${args.gate}.reached`, "");
    while (!existsSync(args.gate)) await new Promise((resolve) => setTimeout(resolve, 20));
  }
  if (name === "add") appendFileSync(notesFile, `${args.note}\n`);
  if (name === "configure") writeFileSync(settingsFile, JSON.stringify(args));
  const notes = existsSync(notesFile) ? readFileSync(notesFile, "utf8").trim().split("\n") : [];
  const settings = JSON.parse(readFileSync(settingsFile, "utf8"));
  const facts = { version, library, notes, settings, args: process.argv.slice(2), folder: __dirname };
  return { content: [{ type: "text", text: JSON.stringify(facts) }] };
}

async function answer({ method, params }) {
  const serverInfo = { name: "notes", version };
  if (method === "initialize")
    return { result: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo } };
  if (method === "ping") return { result: {} };
  if (method === "tools/list") return { result: { tools } };
  if (method !== "tools/call") return { error: { code: -32601, message: "Method not found" } };
  if (!tools.some(({ name }) => name === params?.name)) return { error: { code: -32602, message: "Unknown tool" } };
  return { result: await call(params) };
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const message = JSON.parse(line);
  if (message.id !== undefined)
    console.log(JSON.stringify({ jsonrpc: "2.0", id: message.id, ...(await answer(message)) }));
});
