// An MCP server that does as it is told and writes down what it hears. It uses no SDK, so it starts fast.
//
//   --folder=DIR       holds its journal and its gates, and `flags`: more flags, one a line, read at each start
//   --transport=NAME   stdio (the default), http, sse or websocket; the last three print their port on stdout
//   --port=N           the default is a free one
//   --era=NAME         legacy (the default), modern or both
//   --revision=DATE    the legacy revision that it answers with; the default is the one that it is offered
//   --name=NAME        shows in its instructions, resources and prompts
//   --FAULT[=VALUE]    any of faults/*.mjs

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Server } from "./server.mjs";

function parse(flags) {
  return Object.fromEntries(flags.map((flag) => /^--([^=]+)=?(.*)$/s.exec(flag).slice(1)));
}

const given = parse(process.argv.slice(2));
const file = given.folder && join(given.folder, "flags");
const added = file && existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [];
const server = new Server({ ...given, ...parse(added) });

server.note("start", { cwd: process.cwd() });
await server.faultAt("start");
const { serve } = await import(`./${server.transport}.mjs`);
serve(server);
