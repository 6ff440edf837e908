// Where the programs under test, and the real servers, are.

import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const TESTS = fileURLToPath(new URL("..", import.meta.url));
export const PATCHBAY = resolve(process.env.PATCHBAY ?? join(TESTS, "../target/debug/patchbay"));

/** The interpreter of the environment `sdk1` or `sdk2`. */
export const python = (environment) => join(TESTS, ".cache", environment, "bin/python");

const node = (script, ...args) => ({ command: process.execPath, args: [join(TESTS, script), ...args] });
const reference = (name, ...args) => node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);

/** Entries for published servers. */
export const real = {
  everything: () => reference("everything", "stdio"),
  filesystem: (...folders) => reference("filesystem", ...folders),
  memory: (file) => ({ ...reference("memory"), env: { MEMORY_FILE_PATH: file } }),
  time: () => ({ command: python("sdk1"), args: ["-m", "mcp_server_time", "--local-timezone=UTC"] }),
};

/** An entry for a server on the official TypeScript SDK of the era `legacy` or `modern`. */
export const sdkServer = (era, ...flags) => node(`servers/sdk/${era}.mjs`, ...flags);

export const scriptedServer = (...flags) => node("servers/scripted/main.mjs", ...flags);
