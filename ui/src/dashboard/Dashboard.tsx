import { type MouseEvent, useState } from "react";
import { applies } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { hintOf } from "../api/backend";
import type { HubInfo, ServerStatus } from "../api/generated";
import { useHub, useReply, useServers } from "../api/hooks";
import { useAppActions } from "../app/actions";
import { href, navigate } from "../app/route";
import { editServersFileAction } from "../app/ServersFileProblem";
import { Button } from "../controls/Button";
import { Badge, PageBody, PageHeader, Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { FeedDock } from "../feed/FeedDock";
import { ChangesItem } from "../oversight/ToolChanges";
import { revivalAction } from "../packages/actions";
import { hasPackageNews, PackageItem } from "../packages/notices";
import { remedies, serverActions } from "../servers/actions";
import { StateLabel, StateMark, STATES } from "../servers/State";
import { counted } from "../text/quantities";
import { Sentence, withoutName } from "../text/Sentence";
import { escapeControls, escapeTerminalLine } from "../text/untrusted";
import { FirstRun } from "./FirstRun";
import "./dashboard.css";

/** Further problems are behind "Show all", so that the table of servers stays in view. */
const PROBLEMS_SHOWN = 3;

/** The first page: what needs attention, a table of all servers, and the live feed. */
export function Dashboard() {
  const servers = useServers();
  const actions = useAppActions();
  const info = useReply("hub_info", {}).data;
  const clients = new Set(useReply("list_clients", {}).data?.sessions.map(({ client }) => client));
  if (servers.length === 0 && info?.config_problem) return <PageHeader title="Dashboard" />;
  if (servers.length === 0) return info && <FirstRun />;
  const running = servers.filter(({ state }) => state === "running").length;
  const tools = servers.reduce((sum, server) => sum + server.tools, 0);
  const summary = `${running} of ${servers.length} running · ${counted(tools, "tool")} · ${counted(clients.size, "client")} connected`;
  return (
    <>
      <PageHeader title="Dashboard" note={<span className="clip">{summary}</span>}>
        <ActionButton action={actions.import} />
        <ActionButton action={actions.add} />
      </PageHeader>
      <PageBody>
        <Attention servers={servers} info={info} />
        <Section
          title="Servers"
          aside={
            <>
              {[actions.lockAll, actions.checkAll].filter(applies).map((action) => (
                <ActionButton key={action.label} action={action} tone="quiet" />
              ))}
              <ActionButton action={actions.startAll} tone="quiet" />
              <ActionButton action={actions.stopAll} tone="quiet" />
            </>
          }
        >
          <div className="card">
            <table className="table server-table">
              <thead>
                <tr>
                  <th>Name</th>
                  <th>State</th>
                  <th>Command or address</th>
                  <th className="number">Tools</th>
                  <th>
                    <span className="unseen">Actions</span>
                  </th>
                </tr>
              </thead>
              <tbody>
                {servers.map((server) => (
                  <ServerRow key={server.name} server={server} />
                ))}
              </tbody>
            </table>
          </div>
          <RestingStates servers={servers} />
        </Section>
      </PageBody>
      <FeedDock />
    </>
  );
}

/** Tells apart the states that all look like "not running". */
function RestingStates({ servers }: { servers: ServerStatus[] }) {
  const resting = ["idle", "stopped", "disabled"] as const;
  const shown = resting.filter((state) => servers.some((server) => server.state === state));
  if (shown.length === 0) return null;
  return <p className="faint">{shown.map((state) => `${STATES[state].word}: ${STATES[state].meaning}`).join(" ")}</p>;
}

function Attention({ servers, info }: { servers: ServerStatus[]; info?: HubInfo }) {
  const hub = useHub();
  const [showsAll, setShowsAll] = useState(false);
  const withProblems = servers.filter((server) => server.problem !== null);
  const withChanges = servers.filter((server) => server.changed_tools > 0);
  const withNews = servers.filter(hasPackageNews);
  const count = withProblems.length + withChanges.length + withNews.length;
  if (count === 0 && !info?.config_warnings.length) return null;

  const limit = showsAll ? Infinity : PROBLEMS_SHOWN;
  const isLong = [withProblems, withChanges, withNews].some(({ length }) => length > PROBLEMS_SHOWN);
  const toggle = (
    <Button tone="quiet" onClick={() => setShowsAll(!showsAll)}>
      {showsAll ? "Show fewer" : `Show all ${count}`}
    </Button>
  );
  return (
    <Section title="Needs attention" aside={isLong && toggle}>
      {info?.config_warnings.map((warning) => (
        <Problem key={warning.message} problem={warning} tone="warn">
          <ActionButton action={editServersFileAction(hub)} />
        </Problem>
      ))}
      {count > 0 && (
        <ul className="card">
          {withProblems.slice(0, limit).map((server) => (
            <ProblemItem key={server.name} server={server} />
          ))}
          {withChanges.slice(0, limit).map((server) => (
            <ChangesItem key={server.name} server={server} />
          ))}
          {withNews.slice(0, limit).map((server) => (
            <PackageItem key={server.name} server={server} />
          ))}
        </ul>
      )}
    </Section>
  );
}

/** A problem in brief. The server's own page has the evidence. */
function ProblemItem({ server }: { server: ServerStatus }) {
  const hub = useHub();
  const [revival] = server.package?.revivals ?? [];
  const remedy = revival ? revivalAction(hub, server.name, revival) : remedies(hub, server)[0];
  const { problem } = server;
  if (!problem) return null;
  return (
    <li className="attention">
      <StateMark state={server.state} />
      <div>
        <p className="clip" title={problem.message}>
          <a href={href("servers", server.name)}>{server.name}</a>
          <Sentence text={withoutName(problem.message, server.name)} />
        </p>
        <p className="faint clip">
          <Sentence
            text={hintOf(problem) ?? escapeTerminalLine(problem.evidence.at(-1) ?? STATES[server.state].word)}
          />
        </p>
      </div>
      <div className="row">
        {remedy && <ActionButton action={{ ...remedy, shortcut: undefined }} />}
        <Button tone="quiet" onClick={() => navigate("servers", server.name)}>
          Details
        </Button>
      </div>
    </li>
  );
}

function ServerRow({ server }: { server: ServerStatus }) {
  const { enable, start, restart, stop } = serverActions(useHub(), server);
  const openServer = ({ target }: MouseEvent) => {
    const isOnControl = (target as Element).closest("a, button") !== null;
    if (!isOnControl) navigate("servers", server.name);
  };
  return (
    <tr onClick={openServer}>
      <th scope="row">
        <a href={href("servers", server.name)}>{server.name}</a> {server.temporary && <Badge>temporary</Badge>}
      </th>
      <td>
        <StateLabel state={server.state} />
      </td>
      <td className="mono faint" title={server.target}>
        {server.package?.locked && <Badge>locked at {escapeControls(server.package.locked)}</Badge>}{" "}
        {escapeControls(server.target)}
      </td>
      <td className="number soft">{server.listed_at_ms === null ? "–" : server.tools}</td>
      <td>
        <div className="row">
          {[enable, restart, start, stop].filter(applies).map((action) => (
            <ActionButton key={action.label} action={{ ...action, shortcut: undefined }} show="icon" />
          ))}
        </div>
      </td>
    </tr>
  );
}
