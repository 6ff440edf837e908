// Published servers from npm's registry, at pinned versions.

import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { PATCHBAY } from "../rig/index.mjs";
import { homeWithPublicRegistries, slowCli, slowOk } from "./public.mjs";

const START_TIMEOUT = { start_timeout_s: 240 };

test("the filesystem server that a newer zod has emptied is revived by its release date", async (t) => {
  const home = homeWithPublicRegistries(t);
  const args = ["-y", "@modelcontextprotocol/server-filesystem@2025.8.21", home.folder("files")];
  home.save({ files: { command: "npx", args, ...START_TIMEOUT } });
  const broken = await slowCli(home, "doctor", "files");
  assert.equal(broken.status, 1);
  assert.match(broken.stdout, /empty_schemas[^]*lock files --as-of release/);

  await slowOk(home, "lock", "files", "--as-of", "release");
  await home.ok("doctor", "files");
  assert.match(await home.ok("tools", "files", "write_file"), /content/);
  await home.ok("call", "files", "write_file", `path=${home.path}/files/note`, "content=hello");
});

test("the memory server is updated and rolled back under load, with no failed call and no lost entity", async (t) => {
  const home = homeWithPublicRegistries(t);
  const args = ["-y", "@modelcontextprotocol/server-memory@2026.7.4"];
  home.save({ memory: { command: "npx", args, ...START_TIMEOUT } });
  await slowOk(home, "lock", "memory");
  const hub = await home.serve();
  const client = new Client({ name: "load", version: "1" });
  await client.connect(new StdioClientTransport({ command: PATCHBAY, args: ["connect"], env: home.env }));
  home.onClose(() => client.close());

  const call = async (name, input) => {
    const result = await client.callTool({ name: `memory__${name}`, arguments: input });
    assert.ok(!result.isError, JSON.stringify(result));
    return result.structuredContent;
  };
  // The server reads and rewrites its whole file for each change, so it can take only one call at a time.
  const written = [];
  let isOver = false;
  const writing = async () => {
    while (!isOver) {
      const name = `entity ${written.length}`;
      await call("create_entities", { entities: [{ name, entityType: "test", observations: [] }] });
      written.push(name);
    }
  };
  const load = writing();

  const versions = [];
  for (const command of [
    ["update", "memory", "--to", "2026.8.31", "--yes"],
    ["rollback", "memory"],
  ]) {
    await Promise.race([load, slowOk(home, ...command)]);
    versions.push((await hub.server("memory")).package.locked);
  }
  isOver = true;
  await load;
  assert.deepEqual(versions, ["2026.8.31", "2026.7.4"]);
  const { entities } = await call("read_graph", {});
  assert.deepEqual(
    entities.map(({ name }) => name),
    written,
  );
  t.diagnostic(`${written.length} entities were written meanwhile`);
});
