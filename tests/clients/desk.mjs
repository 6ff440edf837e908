// The config files of three AI clients in a scratch home, and a way to start an entry as its client would.

import { readFileSync } from "node:fs";
import { Client } from "../rig/client.mjs";
import { APP_DATA } from "../rig/system.mjs";
import { StdioTransport } from "../rig/transports.mjs";

export const KEY = "ghp_7Qm2Vx9LkP4nRt8Wz3Yb6Hc1Jd5Fs0Ga";

/**
 * Claude Desktop has `alpha` and `beta`, Cursor has `alpha` as `first`, and Codex has `gamma` with a key.
 * Gives, by client, the paths as `files`, the present texts as `texts()`, and the first texts as `before`.
 */
export function threeClients(home) {
  const [alpha, beta, gamma] = ["alpha", "beta", "gamma"].map((name) => home.scripted(name).entry);
  const toml = `model = "o4" # mine\n\n[mcp_servers.gamma]\ncommand = ${JSON.stringify(gamma.command)}
args = ${JSON.stringify(gamma.args)}\nenv = { GITHUB_TOKEN = "${KEY}" }\n`;
  const files = {
    "claude-desktop": home.write(`${APP_DATA}/Claude/claude_desktop_config.json`, { mcpServers: { alpha, beta } }),
    cursor: home.write(".cursor/mcp.json", `// Mine.\n{ "mcpServers": { "first": ${JSON.stringify(alpha)} } }\n`),
    codex: home.write(".codex/config.toml", toml),
  };
  const texts = () =>
    Object.fromEntries(Object.entries(files).map(([name, path]) => [name, readFileSync(path, "utf8")]));
  return { files, texts, before: texts() };
}

/** The entries of a JSON file whose comments have lines of their own. */
export function entriesIn(text) {
  return JSON.parse(text.replace(/^\/\/.*/gm, "")).mcpServers;
}

/** Starts an entry as its client would, with none of Patchbay's variables but those that the entry has. */
export function launch(home, { command, args, env }) {
  return Client.open(new StdioTransport(home.run(command, args, { env: { PATCHBAY_HOME: undefined, ...env } })));
}
