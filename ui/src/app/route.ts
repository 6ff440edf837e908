import { useSyncExternalStore } from "react";

/** The address of a view: `href("servers", "files", "tools", "read_file")`, `href("clients")`. */
export function href(...segments: string[]): string {
  return `#/${segments.map(encodeSegment).join("/")}`;
}

/** `encodeURIComponent` would throw on half a surrogate pair, which a server can put in a name. */
function encodeSegment(segment: string): string {
  return new URLSearchParams({ "": segment }).toString().slice("=".length);
}

function decodeSegment(segment: string): string {
  return new URLSearchParams(`=${segment}`).get("") ?? "";
}

export function navigate(...segments: string[]): void {
  location.hash = href(...segments);
  // The browser's own event comes later, and a key that is pressed in between would act on the page that was left.
  dispatchEvent(new Event("hashchange"));
}

function watch(watcher: () => void): () => void {
  addEventListener("hashchange", watcher);
  return () => removeEventListener("hashchange", watcher);
}

/** The segments of the current address. None means the dashboard. */
export function useRoute(): string[] {
  const hash = useSyncExternalStore(watch, () => location.hash);
  const segments = hash.split("/").slice(1).filter(Boolean);
  return segments.map(decodeSegment);
}
