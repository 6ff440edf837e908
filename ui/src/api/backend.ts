import type { Diagnosis, HubEvent, Requests } from "./generated";

export type Method = keyof Requests;
export type Params<M extends Method> = Requests[M]["params"];
export type Reply<M extends Method> = Requests[M]["reply"];

/** A way in which the desktop window goes away. */
export type Leaving = "close" | "quit";

/** Everything that differs between the desktop window and a browser tab. */
export interface Backend {
  /** Rejects with a {@link Diagnosis}. */
  send<M extends Method>(method: M, params: Params<M>): Promise<Reply<M>>;
  /** Delivers events for as long as the page lives, reconnecting when it must. */
  subscribe(receive: (events: HubEvent[]) => void): void;
  /** Opens an http(s) address in the user's browser. */
  openUrl(url: string): Promise<void>;
  /** Saves a file among the user's downloads, never over another. Gives its path, where that is known. */
  download(name: string, content: Blob): Promise<string | null>;
  readPreferences(): Promise<Record<string, unknown>>;
  writePreference(key: string, value: unknown): Promise<void>;
  /** What only the desktop app can do. */
  desktop?: {
    startsAtLogin(): Promise<boolean>;
    setStartsAtLogin(enabled: boolean): Promise<void>;
    /** Quits without asking. */
    quit(): Promise<void>;
    /** Closes the window without asking. */
    closeWindow(): Promise<void>;
    /** While `ask` is set, the app calls it in place of closing the window or quitting from the tray. */
    askBeforeLeaving(ask: ((leaving: Leaving) => void) | null): Promise<void>;
  };
}

/** Makes a diagnosis for a failure that arose in the page, so that it is shown like those from the hub. */
export function diagnosis(code: Diagnosis["code"], message: string, hint: string | null = null): Diagnosis {
  return { code, message, evidence: [], hint, fix: null };
}

/** What to do about a problem, in the words for the window. */
export function hintOf({ hint, window_hint }: Pick<Diagnosis, "hint" | "window_hint">): string | null {
  if (window_hint === "") return null;
  return window_hint ?? hint;
}

/** Whatever was thrown, as a diagnosis. */
export function asDiagnosis(error: unknown): Diagnosis {
  if (typeof error === "object" && error !== null && "code" in error && "evidence" in error) return error as Diagnosis;
  return diagnosis("usage", error instanceof Error ? error.message : String(error));
}
