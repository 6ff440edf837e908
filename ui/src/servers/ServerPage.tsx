import { Hourglass, ServerOff } from "lucide-react";
import { useEffect } from "react";
import { type Action, applies, useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import { href, navigate } from "../app/route";
import { Button } from "../controls/Button";
import { ErrorBoundary } from "../controls/ErrorBoundary";
import { Badge, Empty, PageHeader } from "../controls/layout";
import { doctorAction } from "../doctor/DoctorDialog";
import { FeedDock } from "../feed/FeedDock";
import { ChangesNotice } from "../oversight/ToolChanges";
import { packageActions } from "../packages/actions";
import { EmptySchemasNotice } from "../packages/notices";
import { formatBytes } from "../text/quantities";
import { Age } from "../text/time";
import { serverActions } from "./actions";
import { totalMemory, useCopies } from "./copies";
import { onServerNamesChanged } from "./serverNames";
import { ServerProblem } from "./ServerProblem";
import { StateLabel, STATES } from "./State";
import { TABS, tabsOf } from "./tabs";

const TABS_WITHOUT_FEED = ["settings", "logs", "activity", "version"];

/** One server: its state and buttons, its problem if it has one, and the open tab. */
export function ServerPage({ name, tab, item }: { name: string; tab?: string; item?: string }) {
  const server = useServers().find((candidate) => candidate.name === name);
  useFollowRename(name, tab, item);
  if (!server) {
    return (
      <Empty icon={ServerOff} title={`There is no server named ${name}`} note="It may have been renamed or removed.">
        <Button onClick={() => navigate("dashboard")}>Go to the dashboard</Button>
      </Empty>
    );
  }
  const { id, View } = tabsOf(server).find((candidate) => candidate.id === tab) ?? TABS[0];
  return (
    <>
      <Header server={server} />
      <TabBar server={server} current={id} />
      <ChangesNotice server={server} />
      <RestartNotice server={server} />
      {server.problem && (
        <div className="server-problem">
          <ServerProblem server={server} problem={server.problem} tab={id} />
        </div>
      )}
      <EmptySchemasNotice server={server} />
      <ErrorBoundary key={id}>
        <View server={server} item={item} />
      </ErrorBoundary>
      {!TABS_WITHOUT_FEED.includes(id) && <FeedDock server={name} />}
    </>
  );
}

/** Keeps the page on its server when that is renamed, here or elsewhere. */
function useFollowRename(name: string, tab?: string, item?: string): void {
  useEffect(
    () =>
      onServerNamesChanged((newNameOf) => {
        const newName = newNameOf(name);
        const rest = [tab, item].filter((segment) => segment !== undefined);
        if (newName !== null && newName !== name) location.replace(href("servers", newName, ...rest));
      }),
    [name, tab, item],
  );
}

function Header({ server }: { server: ServerStatus }) {
  const hub = useHub();
  const actions = serverActions(hub, server);
  useRegisterActions([
    ...Object.values(actions),
    ...Object.values(packageActions(hub, server)),
    doctorAction(hub, server.name),
  ]);
  const memory = totalMemory(useCopies(server));
  const facts: string[] = [];
  if (server.transport) facts.push(server.transport === "stdio" ? "local" : `remote (${server.transport})`);
  if (server.server_info) facts.push(`${server.server_info.name} ${server.server_info.version}`);
  if (server.instances > 1) facts.push(`${server.instances} copies`);
  else if (server.pid) facts.push(`process ${server.pid}`);
  if (memory > 0) facts.push(formatBytes(memory));
  const note = (
    <>
      <StateLabel state={server.state} />
      {server.temporary && <Badge>temporary</Badge>}
      {server.package?.locked && <Badge>locked</Badge>}
      <span className="clip" title={server.target}>
        {server.state === "running" ? facts.join(" · ") : STATES[server.state].meaning}
      </span>
    </>
  );
  return (
    <PageHeader title={server.name} note={note}>
      {applies(actions.changeKey) && !server.problem && <ActionButton action={actions.changeKey} tone="quiet" />}
      {applies(actions.enable) && <ActionButton action={actions.enable} />}
      {[actions.start, actions.restart, actions.stop].map((action) => (
        <SteadyButton key={action.label} action={action} />
      ))}
    </PageHeader>
  );
}

/** Keeps its place and the focus while it does not apply, so that a second click or key press hits no other button. */
function SteadyButton({ action }: { action: Action }) {
  const steady = applies(action) ? action : { ...action, applies: true, run: () => {} };
  return <ActionButton className="steady-button" action={steady} aria-disabled={!applies(action)} />;
}

/** "Restart now" is here and not in the place of Restart, so that a double click on Restart cuts off no call. */
function RestartNotice({ server }: { server: ServerStatus }) {
  const { restartNow } = serverActions(useHub(), server);
  if (!applies(restartNow)) return null;
  return (
    <div className="outage row" role="status">
      <Hourglass />
      <span className="clip grow">Waiting for a running call to end, then restarting. New calls wait.</span>
      <ActionButton action={restartNow} />
    </div>
  );
}

function TabBar({ server, current }: { server: ServerStatus; current: string }) {
  useRegisterActions(
    tabsOf(server).map(({ id, label, icon }, index) => ({
      label: `Show ${label}`,
      icon,
      shortcut: String(index + 1),
      run: () => navigate("servers", server.name, id),
    })),
  );
  return (
    <nav className="tabs row" aria-label="Server">
      {tabsOf(server).map(({ id, label, count }) => (
        <a key={id} href={href("servers", server.name, id)} aria-current={id === current ? "page" : undefined}>
          {label}
          {!!count?.(server) && <span className="faint"> {count(server)}</span>}
        </a>
      ))}
      {server.listed_at_ms !== null && (
        <span
          className="faint clip grow"
          title={server.protocol_version ? `MCP ${server.protocol_version}` : undefined}
        >
          {server.protocol_version && <span className="tabs-revision">MCP {server.protocol_version} · </span>}tools
          listed <Age since={server.listed_at_ms} />
        </span>
      )}
    </nav>
  );
}
