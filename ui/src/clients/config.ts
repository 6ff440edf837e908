import type { HubInfo } from "../api/generated";

export function gatewayAddress({ port }: HubInfo): string {
  return `http://127.0.0.1:${port}/mcp`;
}

function config(entry: object): string {
  return JSON.stringify({ mcpServers: { patchbay: entry } }, null, 2).replace(/\[\s+("connect")\s+\]/, "[$1]");
}

/** The config of a client that runs `patchbay connect`. */
export function stdioSnippet({ command, connect_env: env }: HubInfo): string {
  return config({ command, args: ["connect"], ...(Object.keys(env).length > 0 && { env }) });
}

export function httpSnippet(hub: HubInfo, token: string): string {
  return config({ type: "http", url: gatewayAddress(hub), headers: { Authorization: `Bearer ${token}` } });
}
