import type { HubEvent } from "./generated";

/** The events of which a busy hub sends thousands a second. */
const FREQUENT_EVENTS: HubEvent["type"][] = [
  "tool_completed",
  "call_ended",
  "activity",
  "log",
  "notification",
  "clients_changed",
];
const FREQUENT_EVENTS_INTERVAL_MS = 250;
/** A page in the background can go a minute without timers, so events pile up. No feed or log keeps more than this. */
const MAX_QUEUED_EVENTS = 2000;
/** A `lagged` event says that events were lost and makes the page read everything again, so those are spaced out. */
const LAG_INTERVAL_MS = 2000;
/** After a run, paced work rests for at least this many times the run's length. */
const REST_PER_WORK = 4;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Throttles `work`. The first call runs it at once. Then it rests for `restMs`, or longer if it was slow.
 * Any number of calls during the rest lead to one more run.
 */
export function paced(restMs: number, work: () => unknown): () => void {
  let wanted = false;
  let busy = false;
  const run = async () => {
    busy = true;
    while (wanted) {
      wanted = false;
      const began = Date.now();
      try {
        await work();
      } catch (error) {
        reportError(error);
      }
      await pause(Math.max(restMs, REST_PER_WORK * (Date.now() - began)));
    }
    busy = false;
  };
  return () => {
    wanted = true;
    if (!busy) void run();
  };
}

/** Passes events on in order: frequent events a few times a second whatever their rate, and all others at once. */
export function pacedEvents(receive: (events: HubEvent[]) => void): (events: HubEvent[]) => void {
  let queued: HubEvent[] = [];
  const deliver = () => {
    const events = queued;
    queued = [];
    if (events.length > 0) receive(events);
  };
  const deliverSoon = paced(FREQUENT_EVENTS_INTERVAL_MS, deliver);
  const reportLag = paced(LAG_INTERVAL_MS, () => receive([{ type: "lagged" }]));
  return (batch) => {
    const events = batch.filter(({ type }) => type !== "lagged");
    const isUrgent = events.some(({ type }) => !FREQUENT_EVENTS.includes(type));
    const surplus = Math.max(0, queued.length - MAX_QUEUED_EVENTS);
    queued = queued.slice(surplus).concat(events);
    if (isUrgent) deliver();
    else deliverSoon();
    const hubHasLagged = events.length < batch.length;
    if (surplus > 0 || hubHasLagged) reportLag();
  };
}
