import { CircleOff, CirclePower, CircleStop, Play, RotateCw, Trash2, WandSparkles } from "lucide-react";
import { type Action, applies } from "../actions/action";
import type { Diagnosis, ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { href, navigate } from "../app/route";
import { confirm } from "../controls/Dialog";
import { reportFailure, reportNotes } from "../controls/Toasts";
import { inputsAction } from "../secrets/InputsDialog";
import { signInAction } from "../signin/SignInDialog";
import { STATES } from "./State";

/** The failures of a start that do not become the server's own `problem`. */
const CODES_NOT_SHOWN_ON_SERVER: Diagnosis["code"][] = ["hub_unavailable", "not_found", "disabled", "io"];

/** Waits for a start. Most failures are shown on the server's page, so only the others are thrown. */
async function waitForStart(request: Promise<unknown>): Promise<void> {
  await request.catch((failure: Diagnosis) => {
    if (CODES_NOT_SHOWN_ON_SERVER.includes(failure.code)) throw failure;
  });
}

/** Has the hub start servers that were just added, so that their tools are known. */
export function startNewServers(hub: Hub, names: string[]): void {
  hub.send("start_new_servers", { names }).then((failures) => {
    for (const failure of failures) {
      if (CODES_NOT_SHOWN_ON_SERVER.includes(failure.code)) reportFailure(failure);
    }
  }, reportFailure);
}

/** What can be done to one server. */
export function serverActions(hub: Hub, { name, state, temporary, transport }: ServerStatus) {
  const { active = false, startable = false } = STATES[state];
  const isFinishingCalls = state === "finishing_calls";
  const named = (verb: string) => ({ label: `${verb} ${name}`, shortLabel: verb });
  const setDisabled = (disabled: true | null) => () => hub.send("change_server", { name, set: { disabled } });
  return {
    start: {
      ...named("Start"),
      icon: Play,
      applies: startable && transport !== null,
      run: () => waitForStart(hub.send("start_server", { name })),
    },
    stop: {
      ...named("Stop"),
      icon: CircleStop,
      // Stopping is also how a temporary server that failed is dismissed.
      applies: active || temporary,
      run: () => hub.send("stop_server", { name }),
    },
    restart: {
      ...named("Restart"),
      icon: RotateCw,
      applies: active && !isFinishingCalls,
      run: () => waitForStart(hub.send("restart_server", { name, now: false })),
    },
    restartNow: {
      label: `Restart ${name} now, and cut off its calls`,
      shortLabel: "Restart now",
      icon: RotateCw,
      applies: isFinishingCalls,
      run: () => waitForStart(hub.send("restart_server", { name, now: true })),
    },
    enable: { ...named("Enable"), icon: CirclePower, applies: state === "disabled", run: setDisabled(null) },
    disable: {
      ...named("Disable"),
      icon: CircleOff,
      applies: state !== "disabled" && !temporary,
      run: setDisabled(true),
    },
    remove: { ...named("Remove"), icon: Trash2, applies: !temporary, run: () => remove(hub, name) },
  } satisfies Record<string, Action>;
}

/** The actions that may solve a server's problem, the likeliest first. */
export function remedies(hub: Hub, server: ServerStatus): Action[] {
  const { start, restart } = serverActions(hub, server);
  const retry = { ...(start.applies ? start : restart), icon: RotateCw, shortLabel: "Try again" };
  const fix = server.problem && fixAction(hub, server, server.problem);
  return (fix ? [fix, retry] : [retry]).filter(applies);
}

/** The one thing to do about a problem, if there is one. */
export function fixAction(hub: Hub, { name, temporary }: ServerStatus, { code, fix }: Diagnosis): Action | null {
  if (code === "needs_input") return inputsAction(hub, name);
  if (code === "unauthorized" || code === "forbidden" || code === "sign_in_failed") return signInAction(hub, name);
  if (!fix || temporary) return null;
  const run = async () => {
    await hub.send("change_server", { name, set: fix.set });
    if (code === "missing_key") await inputsAction(hub, name).run();
    await waitForStart(hub.send("start_server", { name }));
  };
  return { label: fix.label, icon: WandSparkles, run };
}

async function remove(hub: Hub, name: string): Promise<void> {
  const body = "It is stopped, its entry is deleted from servers.json, and clients lose its tools.";
  const isConfirmed = await confirm({ title: `Remove ${name}?`, body, verb: "Remove" });
  if (!isConfirmed) return;
  const notes = await hub.send("remove_server", { name });
  reportNotes(notes);
  const isOnItsPage = `${location.hash}/`.startsWith(`${href("servers", name)}/`);
  if (isOnItsPage) navigate("dashboard");
}
