import { useQuery } from "@tanstack/react-query";
import type { Clients, FoundClient, ProfileInfo, Rights, UnlinkedServer } from "../api/generated";
import { replyQuery, useHub, useReply } from "../api/hooks";
import type { Hub } from "../api/hub";
import { titleOfClient } from "./title";

/** One client, however Patchbay knows of it: by its files, its token, its rights or a connection. */
export type Client = {
  name: string;
  title: string;
  /** The client's config files. A new entry goes into the first. */
  files: FoundClient[];
  rights: Rights;
  /** The servers that the client has entries for. */
  given: string[];
  /** Whether the client gets every server of its profile through one entry or token. */
  merged: boolean;
  hasToken: boolean;
  /** Whether the client is listed only because Patchbay keeps a token or rights under its name. */
  isRemovable: boolean;
};

export const DEFAULT_RIGHTS: Rights = { events: false, search: false, profile: null };

export const SEARCH_MODE_NOTE =
  "For long lists of tools: the model gets search_tools and call_tool in place of them, and looks up what it needs.";

/**
 * Joins the config files that were `found` on this computer with the tokens, rights and sessions that the hub knows.
 */
function joinClients(found: FoundClient[], known: Clients): Client[] {
  const rights = new Map(Object.entries(known.rights));
  const connected = known.sessions.map(({ client }) => client).filter((name) => !known.refused.includes(name));
  const names = new Set([...found.map(({ client }) => client), ...rights.keys(), ...connected]);
  return [...names].map((name) => {
    const files = found.filter(({ client }) => client === name);
    const given = files.flatMap((file) => file.given);
    const hasToken = known.tokens.some((token) => token.name === name);
    const merged = files.length === 0 || files.some((file) => file.merged) || (hasToken && given.length === 0);
    const isRemovable = rights.has(name) && files.length === 0 && !known.linked.includes(name);
    const title = titleOfClient(name);
    return { name, title, files, rights: rights.get(name) ?? DEFAULT_RIGHTS, given, merged, hasToken, isRemovable };
  });
}

/** Whether any of the client's calls go through Patchbay. Only those can a profile limit. */
export function usesPatchbay({ merged, given }: Client): boolean {
  return merged || given.length > 0;
}

export function isInProfile({ rights }: Client, server: string, profiles: ProfileInfo[]): boolean {
  if (rights.profile === null) return true;
  return Object.hasOwn(profiles.find(({ name }) => name === rights.profile)?.servers ?? {}, server);
}

/** The clients' config files. The hub does not watch them, so they are read again whenever a view shows them. */
export function useClientFiles() {
  return useQuery({ ...replyQuery(useHub(), "find_clients", {}), staleTime: 0 });
}

/** Waits until views have the reply after a change. `hub.refresh` returns early if an event starts another read. */
export async function readAgain(hub: Hub, method: "find_clients" | "list_clients" | "list_profiles"): Promise<void> {
  hub.queries.setQueryData([method, {}], await hub.send(method, {}));
}

export function useClients() {
  const found = useClientFiles();
  const known = useReply("list_clients", {});
  const clients = known.data && !found.isPending ? joinClients(found.data ?? [], known.data) : undefined;
  return { clients, known: known.data, error: known.error ?? found.error };
}

/** The servers of a file that linking would take over, or would offer to. */
export function linkableServers({ unlinked }: FoundClient): UnlinkedServer[] {
  return unlinked.filter(({ left_because }) => left_because === null);
}
