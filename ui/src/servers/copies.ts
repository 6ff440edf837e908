import { useQuery } from "@tanstack/react-query";
import type { CopyStatus, ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";

const REFRESH_MS = 5000;

/** A server's copies. They are polled, since their memory changes without an event. */
export function useCopies(server: ServerStatus): CopyStatus[] {
  const hub = useHub();
  const { data } = useQuery({
    queryKey: ["list_copies", server.name, server.state, server.pid, server.instances],
    queryFn: () => hub.send("list_copies", { name: server.name }),
    refetchInterval: server.instances > 0 && REFRESH_MS,
  });
  return data ?? [];
}

/** The bytes that all these copies take. */
export function totalMemory(copies: CopyStatus[]): number {
  return copies.reduce((sum, copy) => sum + (copy.memory ?? 0), 0);
}

/** The bytes that would be freed if only the largest copy ran. */
export function memorySavedBySharing(copies: CopyStatus[]): number {
  return totalMemory(copies) - Math.max(0, ...copies.map((copy) => copy.memory ?? 0));
}

/** Who shares a copy of this server, as a sentence. */
export function whoShares({ scope, environment, transport, asks_questions }: ServerStatus): string {
  const takesVariables = environment === "client";
  if (scope === "session") return "Each connection has a copy of its own.";
  if (asks_questions) {
    return "Each connection has a copy of its own, so that the questions of this server reach the right client.";
  }
  if (scope === "project") {
    const alike = takesVariables ? "environment variables and MCP features" : "MCP features";
    return `Clients share a copy if they are in the same folder and have the same ${alike}.`;
  }
  if (!takesVariables) return "All clients share one copy.";
  if (transport === "stdio")
    return "Clients share a copy if they have the same environment variables and MCP features.";
  return "Clients share a connection if they have the same MCP features, and the same values for the variables it uses.";
}
