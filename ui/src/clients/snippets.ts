import type { HubInfo } from "../api/generated";

export function gatewayAddress({ port }: HubInfo): string {
  return `http://127.0.0.1:${port}/mcp`;
}

function config(entry: object): string {
  return JSON.stringify({ mcpServers: { patchbay: entry } }, null, 2);
}

/** The config of a client that runs `patchbay connect`. */
export function stdioSnippet({ command, connect_env: env }: HubInfo, client: string): string {
  // After a space, a name that begins with a dash would be taken for an option.
  const args = client.startsWith("-") ? ["connect", `--client=${client}`] : ["connect", "--client", client];
  const hasVariables = Object.keys(env).length > 0;
  const text = config({ command, args: [], env: hasVariables ? env : undefined });
  // `JSON.stringify` would give each argument a line.
  return text.replace('"args": []', () => `"args": [${args.map((arg) => JSON.stringify(arg)).join(", ")}]`);
}

export function httpSnippet(hub: HubInfo, token: string): string {
  return config({ type: "http", url: gatewayAddress(hub), headers: { Authorization: `Bearer ${token}` } });
}
