import type { HubEvent } from "./generated";

/** The events of which a busy hub sends thousands a second. */
const CHATTER: HubEvent["type"][] = ["tool_completed", "activity", "log", "notification", "clients_changed"];
const BETWEEN_CHATTER_MS = 250;
/** More than the feed or a log keeps. A page in the background can go a minute without its timers. */
const HELD = 2000;
/** Each makes the page read everything again. */
const BETWEEN_LAGS_MS = 2000;
/** How many times as long as it worked a paced job rests, at the least. */
const REST_PER_WORK = 4;

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * Gives a function that asks for `work`. It is done at once, and then rests: for `restMs`, or
 * longer if it was slow. However often it is asked for meanwhile, it is done once more after the rest.
 */
export function paced(restMs: number, work: () => unknown): () => void {
  let [wanted, busy] = [false, false];
  const run = async () => {
    for (busy = true; wanted;) {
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

/** Passes events on in order: chatter a few times a second whatever its rate, and all else at once. */
export function pacedEvents(receive: (events: HubEvent[]) => void): (events: HubEvent[]) => void {
  let held: HubEvent[] = [];
  const deliver = () => {
    const events = held;
    held = [];
    if (events.length > 0) receive(events);
  };
  const deliverSoon = paced(BETWEEN_CHATTER_MS, deliver);
  const reportLag = paced(BETWEEN_LAGS_MS, () => receive([{ type: "lagged" }]));
  return (batch) => {
    const events = batch.filter(({ type }) => type !== "lagged");
    const isUrgent = events.some(({ type }) => !CHATTER.includes(type));
    const surplus = Math.max(0, held.length - HELD);
    held = held.slice(surplus).concat(events);
    if (isUrgent) deliver();
    else deliverSoon();
    if (surplus > 0 || events.length < batch.length) reportLag();
  };
}
