import { CircleStop } from "lucide-react";
import { useSyncExternalStore } from "react";
import type { Action } from "../actions/action";
import type { Answer, Diagnosis, HubEvent, JsonText } from "../api/generated";
import type { Hub } from "../api/hub";
import { Store, withRecent } from "../api/store";

export type Progress = Extract<HubEvent, { type: "progress" }>;

export type Call = { id: string } & (
  | { state: "running"; since: number; progress?: Progress }
  | { state: "answered"; answer: Answer }
  | { state: "failed"; problem: Diagnosis }
);

/** Results can be tens of megabytes each. */
const KEPT = 12;

/** The latest call of each tool, resource or prompt. It goes on, and is kept, while the user looks elsewhere. */
const calls = new Store<ReadonlyMap<string, Call>>(new Map());

export function useCall(key: string): Call | undefined {
  return useSyncExternalStore(calls.watch, () => calls.get().get(key));
}

export function cancelAction(hub: Hub, call: Call | undefined): Action {
  return {
    label: "Cancel the call",
    short: "Cancel",
    icon: CircleStop,
    shortcut: "mod+.",
    applies: call?.state === "running",
    run: () => call && hub.send("cancel_call", { call_id: call.id }),
  };
}

/** An id by which the hub reports the progress of a call or a test run, and cancels it. */
export function newCallId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export async function makeCall(hub: Hub, key: string, request: { server: string; method: string; params: JsonText }) {
  const id = newCallId();
  const since = Date.now();
  const show = (call: Call) => calls.update((all) => withRecent(all, key, call, KEPT));
  show({ id, state: "running", since });
  const stopListening = hub.listen((events) => {
    const progress = events.findLast((event): event is Progress => event.type === "progress" && event.call_id === id);
    if (progress) show({ id, state: "running", since, progress });
  });
  const ended = await hub.send("call", { ...request, call_id: id }).then(
    (answer): Call => ({ id, state: "answered", answer }),
    (problem: Diagnosis): Call => ({ id, state: "failed", problem }),
  );
  stopListening();
  show(ended);
  return ended;
}
