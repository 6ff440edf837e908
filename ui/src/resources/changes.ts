import type { HubEvent } from "../api/generated";
import { type Call, latestCallsOf } from "../calls/calls";
import { asText, parseObject } from "../json/exact";
import { ServerStore, useServerValue } from "../servers/serverStore";

/** More than the calls that are kept. */
const MAX_CHANGED_READS = 50;

/** The reads, by call id, whose resource has changed since. */
const changedReads = new ServerStore<true>(MAX_CHANGED_READS);

/** Marks the results that a server's notifications make out of date, whether or not they are in view. */
export function noteChangedResources(events: HubEvent[]): void {
  for (const event of events) {
    if (event.type !== "notification" || event.method !== "notifications/resources/updated") continue;
    const changedUri = asText(parseObject(event.params).uri) ?? "";
    for (const { id, sent } of latestCallsOf(event.server)) {
      const key = { server: event.server, item: id };
      if (sent?.method !== "resources/read" || sent.at > event.ts || changedReads.get(key)) continue;
      const readUri = asText(parseObject(sent.params).uri) ?? "";
      // A server may name the part of a resource that has changed.
      if (`${changedUri}/`.startsWith(`${readUri.replace(/\/$/, "")}/`)) changedReads.set(key, true);
    }
  }
}

/** Whether `call` has read a resource that has changed since. */
export function useHasChanged(server: string, call: Call | undefined): boolean {
  const isMarked = useServerValue(changedReads, { server, item: call?.id }) ?? false;
  return isMarked && call?.state === "answered";
}
