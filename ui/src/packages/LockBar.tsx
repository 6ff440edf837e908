import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { ActionButton } from "../actions/ActionButton";
import { useHub, useServers } from "../api/hooks";
import { useStore } from "../api/store";
import { href } from "../app/route";
import { Button } from "../controls/Button";
import { reportFailure } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { counted } from "../text/quantities";
import { lockAllAction, lockBar, unlockedServers } from "./allServers";
import { endJob, useJob } from "./jobs";
import "./packages.css";

const MAX_NAMED = 4;

const hide = () => lockBar.set({ state: "hidden" });

/** Offers to lock all servers after an import or a link, and shows how that goes. */
export function LockBar() {
  const bar = useStore(lockBar);
  const names = unlockedServers(useServers());
  if (bar.state === "offered" && names.length > 0) return <Offer names={names} />;
  if (bar.state === "locking") return <Progress {...bar} />;
  if (bar.state === "ended") return <Unfinished {...bar} />;
  return null;
}

function Bar({ text, children }: { text: ReactNode; children: ReactNode }) {
  return (
    <div className="outage lock-bar row" role="status" aria-label="Locking">
      <Lock />
      <span className="grow">{text}</span>
      {children}
    </div>
  );
}

function Offer({ names }: { names: string[] }) {
  const action = lockAllAction(useHub(), useServers());
  const hasSettled = useHasSettled("offer");
  const which = names.length > MAX_NAMED ? counted(names.length, "server") : new Intl.ListFormat("en").format(names);
  const text = `Lock ${which}? An unlocked server downloads code again when it starts, and that can break it. A locked one stays as it is, and starts faster.`;
  return (
    <Bar text={text}>
      <ActionButton action={{ ...action, applies: hasSettled }} tone="primary" />
      <Button tone="quiet" onClick={hide}>
        Not now
      </Button>
    </Bar>
  );
}

function Progress({ server, position, total }: { server: string; position: number; total: number }) {
  const hub = useHub();
  const job = useJob(server);
  const hasSettled = useHasSettled("progress");
  const step = job?.state === "running" ? ` ${job.step}…` : "";
  return (
    <Bar text={`Locking ${server} (${position} of ${total}).${step}`}>
      <Button disabled={!hasSettled} onClick={() => void endJob(hub, server).catch(reportFailure)}>
        Cancel
      </Button>
    </Bar>
  );
}

function Unfinished({ lockedCount, unfinished }: { lockedCount: number; unfinished: string[] }) {
  const stillUnlocked = unlockedServers(useServers()).filter((name) => unfinished.includes(name));
  if (stillUnlocked.length === 0) return null;
  const links = stillUnlocked.map((name, index) => (
    <span key={name}>
      {index > 0 && ", "}
      <a className="link" href={href("servers", name, "version")}>
        {name}
      </a>
    </span>
  ));
  return (
    <Bar
      text={
        <>
          Locked {counted(lockedCount, "server")}. Not locked yet, and running as before: {links}
        </>
      }
    >
      <Button tone="quiet" onClick={hide}>
        Dismiss
      </Button>
    </Bar>
  );
}
