import { CircleStop } from "lucide-react";
import type { Action } from "../actions/action";
import { asDiagnosis } from "../api/backend";
import type { Answer, Diagnosis, HubEvent, JsonText } from "../api/generated";
import type { Hub } from "../api/hub";
import { type ServerKey, ServerStore, useServerValue } from "../servers/serverStore";

export type Progress = Extract<HubEvent, { type: "progress" }>;

export type CallRequest = {
  method: string;
  params: JsonText;
  /** The arguments as they were in the editor. */
  argumentsText?: string;
};

/** What was sent for a call, and when. */
export type Sent = CallRequest & { at: number };

/** A call that is shown from the record has no `sent`. */
export type Call = { id: string; sent?: Sent } & (
  | { state: "running"; since: number; progress?: Progress }
  | { state: "answered"; answer: Answer }
  | { state: "failed"; problem: Diagnosis }
);

/** Few calls are kept, because each result can be tens of megabytes. */
const MAX_CALLS = 12;

/** The latest call of each tool, resource or prompt. A call goes on while the user looks at another view. */
const latestCalls = new ServerStore<Call>(MAX_CALLS);

export function useCall(key: ServerKey): Call | undefined {
  return useServerValue(latestCalls, key);
}

/** The calls of a server that are kept. */
export function latestCallsOf(server: string): Call[] {
  return latestCalls.keys().flatMap((key) => (key.server === server ? (latestCalls.get(key) ?? []) : []));
}

export function cancelAction(hub: Hub, call: Call | undefined): Action {
  return {
    label: "Cancel the call",
    shortLabel: "Cancel",
    icon: CircleStop,
    shortcut: "mod+.",
    applies: call?.state === "running",
    run: async () => {
      if (call) await hub.send("cancel_call", { call_id: call.id });
    },
  };
}

/** Makes the id by which the hub reports the progress of a call or a test run, and cancels it. */
export function newCallId(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** Sends a request to the key's server. `useCall` with the same key shows its progress and its result. */
export function makeCall(hub: Hub, key: ServerKey, request: CallRequest): Promise<Call> {
  return latestCalls.setDuring(key, async (show) => {
    const id = newCallId();
    const since = Date.now();
    const sent = { ...request, at: since };
    show({ id, sent, state: "running", since });
    const stopListening = hub.listen((events) => {
      const progress = events.findLast((event): event is Progress => event.type === "progress" && event.call_id === id);
      if (progress) show({ id, sent, state: "running", since, progress });
    });

    let ended: Call;
    try {
      const { method, params } = request;
      const answer = await hub.send("call", { server: key.server, method, params, call_id: id });
      ended = { id, sent, state: "answered", answer };
    } catch (error) {
      ended = { id, sent, state: "failed", problem: asDiagnosis(error) };
    }
    stopListening();
    show(ended);
    return ended;
  });
}
