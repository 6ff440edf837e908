import { type Backend, diagnosis } from "./backend";
import { readEventStream } from "./eventStream";
import type { HubEvent } from "./generated";
import { pause } from "./pace";

const TOKEN_STORAGE_KEY = "patchbay.token";
const PREFERENCES_STORAGE_KEY = "patchbay.preferences.v1";
/** The wait before the stream of events is opened again. */
const RETRY_MS = 1000;

const UNREACHABLE = diagnosis("hub_unavailable", "the hub does not answer", "start it with `patchbay serve`");
const LOCKED_OUT = diagnosis("unauthorized", "this link is no longer valid", "run `patchbay open` for a new one");

/** A browser tab's backend: the hub's `/api` routes, entered by the one-time link of `patchbay open`. */
export async function webBackend(): Promise<Backend> {
  await enter();
  // A new link pasted into this tab differs only in its fragment, which loads nothing.
  addEventListener("hashchange", () => {
    if (oneTimeCode()) location.reload();
  });
  return {
    send: async (method, params) => (await request(method, params)).json(),
    subscribe: (receive) => void followEvents(receive),
    openUrl: async (url) => void open(url, "_blank", "noopener,noreferrer"),
    download,
    readPreferences,
    writePreference: async (key, value) =>
      localStorage.setItem(PREFERENCES_STORAGE_KEY, JSON.stringify({ ...(await readPreferences()), [key]: value })),
  };
}

async function download(name: string, content: Blob): Promise<null> {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(content);
  link.click();
  URL.revokeObjectURL(link.href);
  return null;
}

async function readPreferences(): Promise<Record<string, unknown>> {
  return JSON.parse(localStorage.getItem(PREFERENCES_STORAGE_KEY) ?? "{}");
}

/** The one-time code in a link of `patchbay open`, which ends in `#enter=CODE`. */
function oneTimeCode(): string | null {
  return new URLSearchParams(location.hash.slice(1)).get("enter");
}

/** Exchanges the link's one-time code for a token, which lasts as long as the tab. */
async function enter(): Promise<void> {
  const code = oneTimeCode();
  if (!code) return;
  history.replaceState(null, "", location.pathname);
  try {
    const { token } = await (await request("enter", { code })).json();
    sessionStorage.setItem(TOKEN_STORAGE_KEY, token);
  } catch {
    // The first request then fails, and the page says why.
  }
}

async function request(route: string, body?: unknown): Promise<Response> {
  const token = sessionStorage.getItem(TOKEN_STORAGE_KEY);
  const response = await fetch(`/api/${route}`, {
    method: body === undefined ? "GET" : "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(UNREACHABLE));
  if (response.ok) return response;
  if (response.status === 401) throw LOCKED_OUT;
  throw await response.json().catch(() => diagnosis("http_status", `the hub answered HTTP ${response.status}`));
}

async function followEvents(receive: (events: HubEvent[]) => void): Promise<void> {
  for (;;) {
    let failure: unknown;
    try {
      const { body } = await request("events");
      if (body) await readEventStream(body, (data) => receive(JSON.parse(data)));
    } catch (error) {
      failure = error;
    }
    receive([{ type: "hub", connected: false }]);
    if (failure === LOCKED_OUT) return;
    await pause(RETRY_MS);
  }
}
