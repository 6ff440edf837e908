// A server on the TypeScript SDK 2.x that serves both eras on stdio, and uses what only the modern era has.

import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { say } from "./tools.mjs";

const Tree = z.object({
  label: z.string(),
  get children() {
    return z.array(Tree);
  },
});
const Nested = z.lazy(() => z.array(z.union([z.number(), Nested])));

const ID = "3f2b8c1e-5d4a-4b6f-9a7c-0e1d2c3b4a59";

/** Each tool's output schema, if it has one, and its structured result. */
const STRUCTURED = {
  numbers: [z.array(z.number()), [1, 2, 3]],
  word: [z.string(), "cable"],
  nothing: [z.number().nullable(), null],
  no: [z.boolean(), false],
  forest: [z.array(Tree), [{ label: "oak", children: [{ label: "twig", children: [] }] }]],
  nested: [Nested, [1, [2, [3]]]],
  either: [z.union([z.object({ found: z.boolean() }), z.array(z.string())]), { found: true }],
  record: [z.object({ id: z.uuid(), at: z.iso.datetime() }), { id: ID, at: "2026-01-31T12:00:00Z" }],
  undeclared: [undefined, ["a", "b"]],
};

function build() {
  const server = new McpServer({ name: "sdk-both-eras", version: "1.0.0" });
  for (const [name, [outputSchema, structuredContent]] of Object.entries(STRUCTURED)) {
    server.registerTool(name, { outputSchema }, () => ({ content: [], structuredContent }));
  }
  server.registerTool("visit", { description: "Has the user visit a page." }, ({ mcpReq }) => {
    const answer = mcpReq.inputResponses?.page;
    if (answer) return say(answer.action);
    const page = inputRequired.elicitUrl({ message: "Approve this", url: "https://example.com/approve" });
    return inputRequired({ inputRequests: { page } });
  });
  server.registerResource("today", "note://today", {}, ({ href }) => ({ contents: [{ uri: href, text: "Buy" }] }));
  return server;
}

serveStdio(build);
