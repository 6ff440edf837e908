import { Camera, SlidersHorizontal } from "lucide-react";
import type { Action } from "../actions/action";
import { diagnosis } from "../api/backend";
import type { Diagnosis, ServerStatus, TestResult } from "../api/generated";
import type { Hub } from "../api/hub";
import { navigate } from "../app/route";
import { confirm } from "../controls/Dialog";
import { reportDone } from "../controls/Toasts";
import { fixActions } from "../servers/actions";
import { counted } from "../text/quantities";

/** The checks that fail when the server's settings do not lead to a working server. */
const CHECKS_OF_SETTINGS = ["lifecycle.start", "handshake.greeting"];

/** `suite` is the file name of a saved suite, if one is open. */
export function saveDefinitionsAction(hub: Hub, server: string, suite: string | undefined): Action {
  return {
    label: "Save the tool definitions, so that the suite fails if they change",
    shortLabel: "Save tool definitions…",
    icon: Camera,
    applies: suite !== undefined,
    run: async () => {
      if (suite === undefined) return;
      const body = `The name, description and arguments of each tool are saved with ${suite}, in place of any saved before. The suite then fails if a tool is added, removed or changed. No tool is called.`;
      const isConfirmed = await confirm({ title: `Save the tool definitions of ${server}?`, body, verb: "Save" });
      if (!isConfirmed) return;
      const count = await hub.send("save_tool_definitions", { server, name: suite });
      reportDone(`Saved the definitions of ${counted(count, "tool")} with \`${suite}\``);
    },
  };
}

/** What may solve the problem that kept the tests from running. */
export function remedyForRefusal(hub: Hub, server: ServerStatus, problem: Diagnosis): Action | undefined {
  return fixActions(hub, server, problem)[0];
}

/** What may solve a failed check or case, other than a change to the server or to the suite's text. */
export function remedyForResult(hub: Hub, server: ServerStatus, result: TestResult): Action | undefined {
  if (result.status !== "failed") return undefined;
  if (result.id === "definitions") return saveDefinitionsAction(hub, server.name, result.group);
  if (!CHECKS_OF_SETTINGS.includes(result.id)) return undefined;
  const fix = result.code && fixActions(hub, server, diagnosis(result.code, result.message ?? ""))[0];
  const editSettings = () => navigate("servers", server.name, "settings");
  return fix ?? { label: "Edit settings", icon: SlidersHorizontal, run: editSettings };
}
