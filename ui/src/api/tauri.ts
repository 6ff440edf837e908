import { Channel, invoke } from "@tauri-apps/api/core";
import type { Backend } from "./backend";

/** The wait before another try to subscribe, while there is no hub. */
const RETRY_MS = 2000;

/** The desktop window's backend: the commands of `src-tauri`. */
export function tauriBackend(): Backend {
  if (navigator.userAgent.includes("Linux")) addEventListener("keydown", undoOrRedoInField);
  return {
    send: (method, params) => invoke("api", { method, params }),
    subscribe: function subscribe(receive) {
      invoke("events", { channel: new Channel(receive) }).catch(() => {
        receive([{ type: "hub", connected: false }]);
        setTimeout(() => subscribe(receive), RETRY_MS);
      });
    },
    openUrl: (url) => invoke("open_url", { url }),
    download: async (name, content) =>
      invoke("download", await content.arrayBuffer(), {
        headers: { "file-name": new URLSearchParams({ name }).toString() },
      }),
    readPreferences: () => invoke("preferences"),
    writePreference: (key, value) => invoke("set_preference", { key, value }),
    desktop: {
      startsAtLogin: () => invoke("starts_at_login"),
      setStartsAtLogin: (enabled) => invoke("set_starts_at_login", { enabled }),
      quit: () => invoke("quit"),
      closeWindow: () => invoke("close_window"),
      askBeforeLeaving: (ask) =>
        ask ? invoke("ask_before_leaving", { ask: new Channel(ask) }) : invoke("leave_unasked"),
    },
  };
}

/** WebKitGTK leaves these keys to the program around it. */
function undoOrRedoInField(event: KeyboardEvent): void {
  const isInField = event.target instanceof HTMLInputElement || event.target instanceof HTMLTextAreaElement;
  const key = event.key.toLowerCase();
  if (!isInField || !event.ctrlKey || event.altKey || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  document.execCommand(key === "y" || event.shiftKey ? "redo" : "undo");
}
