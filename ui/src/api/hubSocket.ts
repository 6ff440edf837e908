import { diagnosis, type Method, type Params, type Reply } from "./backend";
import type { Diagnosis, HubEvent } from "./generated";
import { pause } from "./pace";

/** The wait before the socket is opened again. */
const RETRY_MS = 1000;

const UNREACHABLE = diagnosis("hub_unavailable", "Patchbay is not running", "run `patchbay open` to start it");
const LOCKED_OUT = diagnosis("unauthorized", "this link is no longer valid", "run `patchbay open` for a new one");
const CONNECTION_LOST = diagnosis(
  "hub_unavailable",
  "the connection to Patchbay broke before it answered",
  "look whether this was done before you try again",
);

type FromHub = { events: HubEvent[] } | { id: number; reply: unknown } | { id: number; failure: Diagnosis };
type Waiting = { resolve: (reply: unknown) => void; reject: (failure: Diagnosis) => void };

/** A browser tab's one connection to the hub. `page_socket.rs` there says why it is a WebSocket. */
export class HubSocket {
  /** The latest try to connect. It rejects with the reason why it failed. */
  private connection: Promise<WebSocket> = Promise.reject(UNREACHABLE);
  private readonly waiting = new Map<number, Waiting>();
  private nextId = 0;

  constructor(private readonly token: string | null) {
    this.connection.catch(() => {});
  }

  async send<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>> {
    const socket = await this.connection;
    if (socket.readyState !== WebSocket.OPEN) throw UNREACHABLE;
    const id = this.nextId++;
    const reply = new Promise((resolve, reject) => this.waiting.set(id, { resolve, reject }));
    socket.send(JSON.stringify({ id, method, params }));
    return (await reply) as Reply<M>;
  }

  /** Connects, and connects again after each loss, until the hub refuses the token. */
  async keepOpen(receive: (events: HubEvent[]) => void): Promise<void> {
    for (;;) {
      this.connection = this.connect(receive);
      let failure: unknown;
      try {
        const socket = await this.connection;
        await new Promise((resolve) => socket.addEventListener("close", resolve));
      } catch (error) {
        failure = error;
      }
      for (const { reject } of this.waiting.values()) reject(CONNECTION_LOST);
      this.waiting.clear();
      receive([{ type: "hub", connected: false }]);
      if (failure === LOCKED_OUT) return;
      await pause(RETRY_MS);
    }
  }

  private async connect(receive: (events: HubEvent[]) => void): Promise<WebSocket> {
    if (this.token === null) throw LOCKED_OUT;
    const socket = new WebSocket(`ws://${location.host}/api/socket`, ["patchbay", this.token]);
    socket.onmessage = ({ data }) => this.deliver(JSON.parse(data), receive);
    const isOpen = await new Promise((resolve) => {
      socket.onopen = () => resolve(true);
      socket.onerror = () => resolve(false);
    });
    if (isOpen) return socket;

    // A page is not told why a WebSocket failed, so an ordinary request finds out.
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch("/api/hello", { method: "POST", headers }).catch(() => null);
    throw response?.status === 401 ? LOCKED_OUT : UNREACHABLE;
  }

  private deliver(message: FromHub, receive: (events: HubEvent[]) => void): void {
    if ("events" in message) return receive(message.events);
    const waiting = this.waiting.get(message.id);
    this.waiting.delete(message.id);
    if ("failure" in message) waiting?.reject(message.failure);
    else waiting?.resolve(message.reply);
  }
}
