import { Undo2, Unplug } from "lucide-react";
import { useRegisterActions } from "../actions/action";
import { useShortcuts } from "../actions/shortcuts";
import { hintOf } from "../api/backend";
import type { Diagnosis } from "../api/generated";
import { useHub } from "../api/hooks";
import { useStore } from "../api/store";
import { OpenDialogs } from "../controls/Dialog";
import { ErrorBoundary } from "../controls/ErrorBoundary";
import { Empty } from "../controls/layout";
import { Toasts, useUndoable } from "../controls/Toasts";
import { useFeedRecorder } from "../feed/feed";
import { DropTarget } from "../import/DropTarget";
import { Approvals } from "../oversight/Approvals";
import { LockBar } from "../packages/LockBar";
import { Questions } from "../questions/Questions";
import { ServerPage } from "../servers/ServerPage";
import { Sentence } from "../text/Sentence";
import { useAppActions } from "./actions";
import { useQuestionBeforeLeaving } from "./leaving";
import { PAGES } from "./pages";
import { partActions } from "./parts";
import { navigate, useRoute } from "./route";
import { ServersFileProblem } from "./ServersFileProblem";
import { Sidebar } from "./Sidebar";
import "./app.css";

/** The whole UI. It draws nothing until the hub has listed its servers, or has failed to. */
export function App() {
  const hub = useHub();
  const loaded = useStore(hub.servers) !== null;
  const outage = useStore(hub.outage);
  useFeedRecorder();
  useQuestionBeforeLeaving();
  if (loaded) return <Workspace outage={outage} />;
  if (outage) return <Unreachable outage={outage} />;
  return null;
}

function Workspace({ outage }: { outage: Diagnosis | null }) {
  const [section, server, tab, item] = useRoute();
  const page = PAGES.find(({ id }) => id === section) ?? PAGES[0];
  const name = section === "servers" ? server : undefined;
  useShortcuts();
  useRegisterActions([
    ...useUndoable().map(({ message, undo }) => ({ label: `Undo: ${message}`, icon: Undo2, run: undo })),
    ...Object.values(useAppActions()),
    ...PAGES.map(({ id, label, icon, shortcut }) => ({
      label: `Go to ${label}`,
      icon,
      shortcut,
      run: () => navigate(id),
    })),
    ...partActions,
  ]);
  return (
    <div className="app" data-stale={outage ? "" : undefined}>
      <Sidebar page={name ? undefined : page.id} server={name} tab={name && tab} />
      <main>
        {outage ? <OutageBar outage={outage} /> : <ServersFileProblem />}
        {!outage && <LockBar />}
        <ErrorBoundary key={name ?? page.id}>
          {name ? <ServerPage name={name} tab={tab} item={item} /> : <page.View />}
        </ErrorBoundary>
      </main>
      <DropTarget />
      <OpenDialogs />
      {!outage && <Questions />}
      {!outage && <Approvals />}
      <Toasts />
    </div>
  );
}

function OutageBar({ outage }: { outage: Diagnosis }) {
  return (
    <div className="outage row" role="status">
      <Unplug />
      <span>
        <Sentence text={`${outage.message}.`} /> This page shows how things last were.{" "}
        <Sentence text={hintOf(outage) ?? ""} />
      </span>
    </div>
  );
}

function Unreachable({ outage }: { outage: Diagnosis }) {
  return (
    <main className="unreachable">
      <Empty icon={Unplug} title="This page cannot reach Patchbay" note={<Sentence text={outage.message} />}>
        <p className="soft">
          <Sentence text={hintOf(outage) ?? ""} />
        </p>
      </Empty>
    </main>
  );
}
