import { useMemo } from "react";
import type { CallRecord, JsonText } from "../api/generated";
import { useReply } from "../api/hooks";
import type { Hub } from "../api/hub";
import { type Call, makeCall, useCall } from "../calls/calls";
import type { ServerKey } from "../servers/serverStore";
import { readTool } from "../tools/tool";

/** A recorded call that the user has made again, with the arguments that were sent this time. */
export type Replay = { call: Call; arguments: JsonText };

function keyOf({ server, id }: CallRecord): ServerKey {
  return { server, item: `replay ${id}` };
}

/** The latest replay of a recorded call, if there is one. */
export function useReplay(recorded: CallRecord): Replay | undefined {
  const call = useCall(keyOf(recorded));
  const sent = call?.sent?.argumentsText;
  return call && sent !== undefined ? { call, arguments: sent } : undefined;
}

export function replay(hub: Hub, recorded: CallRecord, args: JsonText): void {
  const argumentsText = args === "null" ? "{}" : args;
  const params = `{"name":${JSON.stringify(recorded.tool)},"arguments":${argumentsText}}`;
  void makeCall(hub, keyOf(recorded), { method: "tools/call", params, argumentsText });
}

/** The result or the JSON-RPC error of a replay, once the server has answered. */
export function answerOf({ call }: Replay): JsonText | null {
  return call.state === "answered" ? (call.answer.result ?? call.answer.error) : null;
}

/** A recorded call's tool, as its server lists it now. */
export function useToolOf({ server, tool }: CallRecord) {
  const lists = useReply("get_lists", { name: server, start: false }).data;
  return useMemo(() => lists?.tools.map(readTool).find(({ name }) => name === tool), [lists, tool]);
}
