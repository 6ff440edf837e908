import { CircleStop, FlaskConical, Import, Play, Plus, Power, Search } from "lucide-react";
import { type Action, registeredActions } from "../actions/action";
import { Palette } from "../actions/Palette";
import { useHub, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { confirm, openDialog } from "../controls/Dialog";
import { openImport } from "../import/ImportDialog";
import { checkAllAction, lockAllAction } from "../packages/allServers";
import { STATES } from "../servers/State";
import { AddServerDialog } from "../settings/AddServerDialog";
import { quit } from "./leaving";
import { navigate } from "./route";
import { editServersFileAction } from "./ServersFileProblem";

/** The actions that are offered on every page. */
export function useAppActions() {
  const hub = useHub();
  const servers = useServers();
  return {
    add: {
      label: "Add server",
      icon: Plus,
      shortcut: "n",
      run: () => openDialog((close) => <AddServerDialog onClose={close} />),
    },
    import: { label: "Import servers", shortLabel: "Import", icon: Import, shortcut: "i", run: () => openImport() },
    startAll: {
      label: "Start all servers",
      shortLabel: "Start all",
      icon: Play,
      applies: servers.some(({ state }) => STATES[state].startable),
      run: () => hub.send("start_all", {}),
    },
    stopAll: {
      label: "Stop all servers",
      shortLabel: "Stop all",
      icon: CircleStop,
      applies: servers.some(({ state }) => STATES[state].active),
      run: () => stopAll(hub),
    },
    lockAll: lockAllAction(hub, servers),
    checkAll: checkAllAction(hub, servers),
    demo: { label: "Add the demo server", icon: FlaskConical, run: () => addDemo(hub) },
    editFile: editServersFileAction(hub),
    palette: { label: "Search", icon: Search, shortcut: "mod+k", run: openPalette },
    quit: { label: "Quit Patchbay", icon: Power, applies: !!hub.backend.desktop, run: () => quit(hub) },
  } satisfies Record<string, Action>;
}

function openPalette(): void {
  const registered = registeredActions().filter(({ run }) => run !== openPalette);
  const pageActions = registered.map((action) => ({ ...action, run: () => runAsItIsNow(action.label) }));
  openDialog((close) => <Palette pageActions={pageActions} onClose={close} />);
}

/** The page can change while the palette is open, so a chosen action is looked up again. */
function runAsItIsNow(label: string): unknown {
  const action = registeredActions().find((candidate) => candidate.label === label);
  if (!action) throw new Error(`“${label}” no longer applies, so nothing was done`);
  return action.run();
}

async function stopAll(hub: Hub): Promise<void> {
  const body = "Running calls are cut off, and your clients cannot use a server until you start it again.";
  const isConfirmed = await confirm({ title: "Stop all servers?", body, verb: "Stop all" });
  if (isConfirmed) await hub.send("stop_all", {});
}

async function addDemo(hub: Hub): Promise<void> {
  const name = await hub.send("add_demo_server", {});
  navigate("servers", name);
  await hub.send("start_server", { name });
}
