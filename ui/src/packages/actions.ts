import { ArrowUpCircle, History, Lock, LockOpen, RefreshCw, Undo2 } from "lucide-react";
import type { Action } from "../actions/action";
import type { InstallGoal, Revival, ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { navigate } from "../app/route";
import { reportDone } from "../controls/Toasts";
import { formatDate } from "../text/quantities";
import { rollBack, tryInstall, tryUpdate, unlock } from "./jobs";

export const GOING_BACK_WARNING = "Going back also brings back old bugs and security holes.";

/** A job's progress and result are on the server's Version tab, so each action goes there first. */
function onVersionTab(name: string, work: () => Promise<void>): () => Promise<void> {
  return () => {
    navigate("servers", name, "version");
    return work();
  };
}

/** What can be done to the package of one server. */
export function packageActions(hub: Hub, { name, package: status }: ServerStatus) {
  const isLockable = Boolean(status?.name);
  const isLocked = Boolean(status?.locked);
  const checkForUpdate = async () => {
    const { ready, waiting } = await hub.send("check_for_update", { server: name });
    if (ready) reportDone(`${name} can be updated to ${ready}`);
    else if (waiting) reportDone(`${name} has a release, ${waiting}, that waits until it is older`);
    else reportDone(`${name} is up to date`);
  };
  return {
    lock: {
      label: `Lock ${name}`,
      shortLabel: "Lock",
      icon: Lock,
      applies: isLockable && !isLocked,
      run: onVersionTab(name, () => tryInstall(hub, name, { goal: { type: "lock" } })),
    },
    unlock: {
      label: `Unlock ${name}`,
      shortLabel: "Unlock",
      icon: LockOpen,
      applies: isLocked,
      run: onVersionTab(name, () => unlock(hub, name)),
    },
    check: {
      label: `Check ${name} for an update`,
      shortLabel: "Check",
      icon: RefreshCw,
      applies: isLocked,
      run: checkForUpdate,
    },
    update: { ...revivalAction(hub, name, { type: "update" }), applies: isLocked },
    rollBack: {
      ...revivalAction(hub, name, { type: "rollback", version: status?.previous ?? "" }),
      applies: Boolean(status?.previous),
    },
  } satisfies Record<string, Action>;
}

export function revivalAction(hub: Hub, name: string, revival: Revival): Action {
  const goBack = (goal: InstallGoal) => onVersionTab(name, () => tryInstall(hub, name, { goal }));
  switch (revival.type) {
    case "rollback":
      return {
        label: `Roll ${name} back to ${revival.version}`,
        shortLabel: `Roll back to ${revival.version}`,
        icon: Undo2,
        run: onVersionTab(name, () => rollBack(hub, name, revival.version)),
      };
    case "update":
      return {
        label: `Try an update of ${name}`,
        shortLabel: "Try an update",
        icon: ArrowUpCircle,
        run: onVersionTab(name, () => tryUpdate(hub, name, null)),
      };
    case "last_good":
      return {
        label: `Install ${name} as it worked on ${formatDate(revival.time_ms)}`,
        shortLabel: "Install as it last worked",
        icon: History,
        run: goBack({ type: "last_good" }),
      };
    case "release":
      return {
        label: `Install ${name} as of its release date`,
        shortLabel: "Install as of its release date",
        icon: History,
        run: goBack({ type: "release" }),
      };
  }
}
