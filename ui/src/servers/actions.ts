import { CircleOff, CirclePower, CircleStop, Play, RotateCw, Trash2, WandSparkles } from "lucide-react";
import { type Action, applies } from "../actions/action";
import type { Diagnosis, Fix, ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { href, navigate } from "../app/route";
import { confirm } from "../controls/Dialog";
import { reportDone, reportFailure, reportNotes } from "../controls/Toasts";
import { changeKeyAction, enterTokenAction, inputsAction } from "../secrets/actions";
import type { EntryChanges } from "../settings/entry";
import { renameAction } from "../settings/rename";
import { changeSettings } from "../settings/saving";
import { signInAction } from "../signin/SignInDialog";
import { copyValuesOf } from "./serverStore";
import { CODES_NOT_SHOWN_ON_SERVER, startServer, waitForStart } from "./starting";
import { STATES } from "./State";

/** Has the hub start servers that were just added, so that their tools are known. */
export function startNewServers(hub: Hub, names: string[]): void {
  hub.send("start_new_servers", { names }).then((failures) => {
    for (const failure of failures) {
      if (CODES_NOT_SHOWN_ON_SERVER.includes(failure.code)) reportFailure(failure);
    }
  }, reportFailure);
}

/** What can be done to one server. */
export function serverActions(hub: Hub, server: ServerStatus) {
  const { name, state, temporary, transport } = server;
  const { active = false, startable = false } = STATES[state];
  const isFinishingCalls = state === "finishing_calls";
  const named = (verb: string) => ({ label: `${verb} ${name}`, shortLabel: verb });
  const setDisabled = (disabled: true | null) => () => hub.send("change_server", { name, set: { disabled } });
  return {
    start: {
      ...named("Start"),
      icon: Play,
      applies: startable && transport !== null,
      run: () => startServer(hub, name),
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
    changeKey: changeKeyAction(hub, server),
    rename: renameAction(server),
    remove: { ...named("Remove"), icon: Trash2, applies: !temporary, run: () => remove(hub, server) },
  } satisfies Record<string, Action>;
}

/** The actions that may solve a server's problem, the likeliest first. */
export function remedies(hub: Hub, server: ServerStatus): Action[] {
  const { start, restart, changeKey } = serverActions(hub, server);
  const retry = { ...(start.applies ? start : restart), icon: RotateCw, shortLabel: "Try again" };
  const actions = [...(server.problem ? fixActions(hub, server, server.problem) : []), retry];
  // A server that is given a wrong key can fail in any way.
  const mayHaveKey = server.problem?.code !== "needs_input";
  if (mayHaveKey && !actions.some(({ label }) => label === changeKey.label)) actions.push(changeKey);
  return actions.filter(applies);
}

const REFUSALS: Diagnosis["code"][] = ["unauthorized", "forbidden", "token_expired", "sign_in_failed"];

/** The actions that are known to help against this problem, the likeliest first. */
export function fixActions(hub: Hub, server: ServerStatus, { code, fix }: Diagnosis): Action[] {
  if (code === "needs_input") return [inputsAction(hub, server.name)];
  if (REFUSALS.includes(code)) return waysToBeLetIn(hub, server).filter(applies);
  if (fix && !server.temporary) return [settingsFix(hub, server.name, fix, code === "missing_key")];
  if (code === "missing_key") return [changeKeyAction(hub, server)].filter(applies);
  return [];
}

function waysToBeLetIn(hub: Hub, server: ServerStatus): Action[] {
  const changeKey = changeKeyAction(hub, server);
  const enterToken = enterTokenAction(hub, server);
  const signIn = signInAction(hub, server.name, enterToken);
  if (server.authorization === "sign_in") return [signIn, enterToken];
  if (server.authorization === "key") return [changeKey, signIn];
  return [changeKey];
}

function settingsFix(hub: Hub, name: string, { label, set }: Fix, asksForValue: boolean): Action {
  const run = async () => {
    const changes = Object.fromEntries(Object.entries(set).map(([key, value]) => [key, value ?? undefined]));
    const undo = await changeSettings(hub, name, changes as EntryChanges);
    if (asksForValue) await inputsAction(hub, name).run();
    else reportDone(`Changed the settings of ${name}`, undo);
    await startServer(hub, name);
  };
  return { label, icon: WandSparkles, run };
}

async function remove(hub: Hub, { name, state, package: status }: ServerStatus): Promise<void> {
  const files = await hub.send("find_clients", {}).catch(() => []);
  const clients = new Set(files.filter(({ given }) => given.includes(name)).map(({ title }) => title));
  const listed = new Intl.ListFormat("en").format(clients);
  const leftOver = `\`${name}\` is still listed in ${listed}, and fails there until you take it out under Clients.`;
  let body =
    "It stops, its settings are deleted, and clients lose its tools. To keep it for later, disable it instead.";
  if (clients.size > 0) body += ` It stays listed in ${listed}, and fails there until you take it out under Clients.`;
  if (status?.locked) {
    body += ` Any data that it stored among its own files is kept in ${status.folder}, but a server that you add again may not find it.`;
  }
  const isConfirmed = await confirm({ title: `Remove ${name}?`, body, verb: "Remove" });
  if (!isConfirmed) return;
  const restoreValues = copyValuesOf(name);
  const id = await hub.send("remove_server_with_undo", { name });
  const dismissNotes = reportNotes(clients.size > 0 ? [leftOver] : []);
  reportDone(`Removed ${name}`, async () => {
    await hub.send("restore_server", { id });
    restoreValues();
    await hub.readServers();
    dismissNotes();
    if (state === "running") await startServer(hub, name);
  });
  const isOnItsPage = `${location.hash}/`.startsWith(`${href("servers", name)}/`);
  if (isOnItsPage) navigate("dashboard");
}
