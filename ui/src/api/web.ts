import type { Backend } from "./backend";
import { HubSocket } from "./hubSocket";

const TOKEN_STORAGE_KEY = "patchbay.token";
const PREFERENCES_STORAGE_KEY = "patchbay.preferences.v1";

/** A browser tab's backend: a WebSocket to the hub, entered by the one-time link of `patchbay open`. */
export async function webBackend(): Promise<Backend> {
  await enter();
  // A new link pasted into this tab differs only in its fragment, which loads nothing.
  addEventListener("hashchange", () => {
    if (oneTimeCode()) location.reload();
  });
  const socket = new HubSocket(sessionStorage.getItem(TOKEN_STORAGE_KEY));
  return {
    send: (method, params) => socket.send(method, params),
    subscribe: (receive) => void socket.keepOpen(receive),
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
    const response = await fetch("/api/enter", { method: "POST", body: JSON.stringify({ code }) });
    if (response.ok) sessionStorage.setItem(TOKEN_STORAGE_KEY, (await response.json()).token);
  } catch {
    // The first request then fails, and the page says why.
  }
}
