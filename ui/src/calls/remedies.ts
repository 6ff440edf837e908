import { ScrollText, SlidersHorizontal } from "lucide-react";
import { type Action, applies } from "../actions/action";
import type { Answer, ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { navigate } from "../app/route";
import { parseObject } from "../json/exact";
import { fixActions, serverActions } from "../servers/actions";
import type { Call } from "./calls";

/** Whether each answer is an error. An answer can be tens of megabytes, so it is parsed for this only once. */
const errorsByAnswer = new WeakMap<Answer, boolean>();

function isError(answer: Answer): boolean {
  const known = errorsByAnswer.get(answer);
  if (known !== undefined) return known;
  const { result } = answer;
  const found = result === null || (/"isError"\s*:\s*true/.test(result) && parseObject(result).isError === true);
  errorsByAnswer.set(answer, found);
  return found;
}

/** What may help after a call has failed, the likeliest first. */
export function remediesOfCall(hub: Hub, server: ServerStatus, call: Call): Action[] {
  const open = (tab: string) => () => navigate("servers", server.name, tab);
  const showLog = { label: "Show log", icon: ScrollText, run: open("logs") };
  if (call.state === "running") return [];
  // Many servers start with any key, and refuse it only in a call.
  const { changeKey } = serverActions(hub, server);
  if (call.state === "answered") return isError(call.answer) ? [changeKey, showLog].filter(applies) : [];

  const { code } = call.problem;
  if (code === "cancelled" || code === "hub_unavailable") return [];
  if (code === "disabled") return [{ ...serverActions(hub, server).enable, shortLabel: undefined }].filter(applies);
  // The server's own problem is above the tab, with these same buttons.
  if (server.problem) return [];
  const editSettings = {
    label: "Edit settings",
    icon: SlidersHorizontal,
    applies: !server.temporary,
    run: open("settings"),
  };
  const fixes = fixActions(hub, server, call.problem);
  return [...(fixes.length > 0 ? fixes : [editSettings]), showLog].filter(applies);
}
