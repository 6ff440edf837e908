import { QueryClient, type QueryFilters } from "@tanstack/react-query";
import { asDiagnosis, type Backend, type Method, type Params, type Reply } from "./backend";
import { type Diagnosis, type HubEvent, type ServerStatus, STALE_AFTER_EVENT, STALE_AFTER_REQUEST } from "./generated";
import { pacedEvents } from "./pace";
import { Store } from "./store";

/**
 * The page's connection to the hub, with the servers and cached replies.
 * Events keep those current, without polling.
 */
export class Hub {
  /** Replies, under `[method, params]`. */
  readonly queries = new QueryClient({
    defaultOptions: {
      // The hub is on this computer, so being offline is no reason to wait.
      queries: { staleTime: Infinity, retry: false, networkMode: "always" },
      mutations: { networkMode: "always" },
    },
  });
  /** Null until first read. */
  readonly servers = new Store<ServerStatus[] | null>(null);
  /** Why the hub cannot be reached, while it cannot. */
  readonly outage = new Store<Diagnosis | null>(null);

  private readonly listeners = new Set<(events: HubEvent[]) => void>();
  /** Events that came while the server list was being read, and may be newer than the reply. */
  private eventsDuringRead: HubEvent[] | null = null;

  constructor(readonly backend: Backend) {
    backend.subscribe(pacedEvents((events) => this.receive(events)));
    void this.readServers();
  }

  /** Sends a request, and then reads again the cached replies that the request has made stale. */
  async send<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    const reply = await this.backend.send(method, params).catch((error) => Promise.reject(asDiagnosis(error)));
    const isDryRun = "dry_run" in params && params.dry_run === true;
    if (!isDryRun) this.refreshReplies(STALE_AFTER_REQUEST[method] ?? []);
    return reply;
  }

  listen(listener: (events: HubEvent[]) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** Reads the matching cached replies again. */
  async refresh(filters?: QueryFilters): Promise<void> {
    // Invalidating does not restart a first read that is under way, so that is cancelled.
    await this.queries.cancelQueries(filters);
    await this.queries.invalidateQueries(filters);
  }

  private refreshReplies(methods: Method[]): void {
    for (const method of new Set(methods)) void this.refresh({ queryKey: [method] });
  }

  private receive(events: HubEvent[]): void {
    this.eventsDuringRead?.push(...events);
    this.servers.update((servers) => servers && events.reduce(applyEvent, servers));
    this.refreshReplies(events.flatMap((event) => STALE_AFTER_EVENT[event.type]));
    for (const event of events) {
      if (event.type === "lists_changed") void this.refresh({ queryKey: ["get_lists", { name: event.server }] });
      // After a disconnection the read fails, and that sets `outage`.
      if (event.type === "lagged" || event.type === "hub") void this.readServers();
      if (missedEvents(event)) void this.refresh();
    }
    for (const listener of this.listeners) listener(events);
  }

  /** Events give no server's place in the file, so this also puts the servers in order. */
  async readServers(): Promise<void> {
    const eventsDuringRead: HubEvent[] = [];
    this.eventsDuringRead = eventsDuringRead;
    const reply = await this.send("list_servers", {}).catch(asDiagnosis);
    const isSuperseded = this.eventsDuringRead !== eventsDuringRead;
    if (isSuperseded) return;
    this.eventsDuringRead = null;
    if (Array.isArray(reply)) this.servers.set(eventsDuringRead.reduce(applyEvent, reply));
    this.outage.set(Array.isArray(reply) ? null : reply);
  }
}

/** Whether this event means that earlier events were lost, so that anything built from events must be read again. */
export function missedEvents(event: HubEvent): boolean {
  return event.type === "lagged" || (event.type === "hub" && event.connected);
}

function applyEvent(servers: ServerStatus[], event: HubEvent): ServerStatus[] {
  if (event.type === "server_removed") return servers.filter(({ name }) => name !== event.name);
  // A `server` event with the new name follows.
  if (event.type === "server_renamed") {
    const isSwap = servers.some(({ name }) => name === event.to);
    if (isSwap) return servers.filter(({ name }) => name !== event.from);
    return servers.map((server) => (server.name === event.from ? { ...server, name: event.to } : server));
  }
  if (event.type !== "server") return servers;
  const index = servers.findIndex(({ name }) => name === event.server.name);
  return index < 0 ? [...servers, event.server] : servers.with(index, event.server);
}
