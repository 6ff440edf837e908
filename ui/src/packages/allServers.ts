import { Lock, RefreshCw } from "lucide-react";
import type { Action } from "../actions/action";
import { asDiagnosis } from "../api/backend";
import type { ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { Store } from "../api/store";
import { reportDone, reportNotes } from "../controls/Toasts";
import { counted } from "../text/quantities";
import { jobs, tryInstall } from "./jobs";

/** The bar above every page that offers to lock all servers, and then shows how that goes. */
export type LockBarState =
  | { state: "hidden" }
  | { state: "offered" }
  | { state: "locking"; server: string; position: number; total: number }
  | { state: "ended"; lockedCount: number; unfinished: string[] };

export const lockBar = new Store<LockBarState>({ state: "hidden" });

/** The servers that locking would work for now. One that waits for a key cannot be tried. */
export function unlockedServers(servers: ServerStatus[]): string[] {
  const canBeTried = ({ state }: ServerStatus) => state !== "disabled" && state !== "needs_input";
  return servers
    .filter((server) => server.package?.name && !server.package.locked && canBeTried(server))
    .map(({ name }) => name);
}

/** Called after an import or a link. The bar shows only if there is something to lock. */
export function offerToLock(): void {
  if (lockBar.get().state !== "locking") lockBar.set({ state: "offered" });
}

export function lockAllAction(hub: Hub, servers: ServerStatus[]): Action {
  const names = unlockedServers(servers);
  return {
    label: "Lock all servers",
    shortLabel: "Lock all",
    icon: Lock,
    applies: names.length > 0,
    run: () => lockAll(hub, names),
  };
}

async function lockAll(hub: Hub, names: string[]): Promise<void> {
  if (lockBar.get().state === "locking") return;
  let lockedCount = 0;
  const unfinished: string[] = [];
  for (const [index, server] of names.entries()) {
    lockBar.set({ state: "locking", server, position: index + 1, total: names.length });
    await tryInstall(hub, server, { goal: { type: "lock" } });
    const job = jobs.get({ server });
    const wasCancelled = job === undefined;
    if (wasCancelled) break;
    if (job.state === "done") lockedCount += 1;
    else unfinished.push(server);
  }
  if (unfinished.length > 0) {
    lockBar.set({ state: "ended", lockedCount, unfinished });
    return;
  }
  lockBar.set({ state: "hidden" });
  if (lockedCount > 0) reportDone(`Locked ${counted(lockedCount, "server")}`);
}

export function checkAllAction(hub: Hub, servers: ServerStatus[]): Action {
  const locked = servers.filter((server) => server.package?.locked && server.state !== "disabled");
  const run = async () => {
    const failures: string[] = [];
    let updateCount = 0;
    for (const { name } of locked) {
      try {
        if ((await hub.send("check_for_update", { server: name })).ready) updateCount += 1;
      } catch (error) {
        failures.push(asDiagnosis(error).message);
      }
    }
    reportNotes(failures);
    if (updateCount > 0) reportDone(`Found ${counted(updateCount, "update")}`);
    else if (failures.length === 0) reportDone("There is no update to take");
  };
  return { label: "Check for updates", icon: RefreshCw, applies: locked.length > 0, run };
}
