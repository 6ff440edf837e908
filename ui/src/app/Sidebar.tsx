import { ArrowDown, ArrowUp, ListFilter } from "lucide-react";
import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import logo from "../../../icons/icon.svg";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus } from "../api/generated";
import { useHub, useReply, useServers } from "../api/hooks";
import { useStore } from "../api/store";
import { FilterInput, matchesFilter } from "../controls/inputs";
import { Splitter } from "../controls/Splitter";
import { usePreference } from "../preferences/preferences";
import { useServerValue } from "../servers/serverStore";
import { StateMark, STATES } from "../servers/State";
import { drafts } from "../settings/draft";
import { useDraft } from "../tests/drafts";
import { useAppActions } from "./actions";
import { PAGES } from "./pages";
import { focusPageAfterKey } from "./parts";
import { href, navigate } from "./route";

type Props = { page?: string; server?: string; tab?: string };

/** The links to every page and server. The props say which page, or which server and tab, is open. */
export function Sidebar({ page, server, tab }: Props) {
  const actions = useAppActions();
  const [width, setWidth] = usePreference("sidebarWidth");
  return (
    <nav className="sidebar" aria-label="Sidebar" style={{ width }}>
      <div className="row sidebar-brand">
        <img src={logo} alt="" width={20} height={20} />
        <strong className="grow">Patchbay</strong>
        <ActionButton action={actions.palette} show="icon" />
        <ActionButton action={actions.add} show="icon" />
      </div>
      <div className="sidebar-group">
        {PAGES.map(({ id, label, icon: Icon }) => (
          <a
            key={id}
            className="row sidebar-item"
            href={href(id)}
            onClick={focusPageAfterKey}
            aria-current={id === page ? "page" : undefined}
          >
            <Icon />
            {label}
          </a>
        ))}
      </div>
      <ServerList current={server} tab={tab} />
      <div className="sidebar-foot">
        <GatewayLine />
      </div>
      <Splitter label="Sidebar width" edge="right" size={width} min={180} max={360} onResize={setWidth} />
    </nav>
  );
}

function ServerList({ current, tab }: { current?: string; tab?: string }) {
  const servers = useServers();
  const [filter, setFilter] = useState("");
  const input = useRef<HTMLInputElement>(null);
  const shown = servers.filter(({ name, state }) => matchesFilter(`${name} ${STATES[state].word}`, filter));
  const index = shown.findIndex(({ name }) => name === current);
  const step = (by: number) => {
    const next = shown[Math.max(0, index + by)];
    if (next) navigate("servers", next.name, tab ?? "tools");
  };
  const applies = servers.length > 0;
  useRegisterActions([
    { label: "Filter servers", icon: ListFilter, shortcut: "/", applies, run: () => input.current?.select() },
    { label: "Next server", icon: ArrowDown, shortcut: "j", applies, run: () => step(1) },
    { label: "Previous server", icon: ArrowUp, shortcut: "k", applies, run: () => step(-1) },
  ]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && event.target === input.current) {
      step(0);
      input.current?.blur();
    } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      event.preventDefault();
      step(event.key === "ArrowDown" ? 1 : -1);
    }
  };
  if (servers.length === 0) return <NoServers />;
  return (
    <div className="sidebar-servers" onKeyDown={onKeyDown}>
      <div className="row sidebar-filter">
        <FilterInput ref={input} label="Filter servers" value={filter} onChange={setFilter} />
      </div>
      {shown.length === 0 && <p className="faint sidebar-note">No servers match.</p>}
      <ul className="sidebar-group" aria-label="Servers">
        {shown.map((server, at) => (
          <ServerItem key={server.name} server={server} current={at === index} tabStop={at === Math.max(index, 0)} />
        ))}
      </ul>
    </div>
  );
}

function NoServers() {
  const info = useReply("hub_info", {}).data;
  const note = info?.config_problem ? "Your servers are shown once their file is fixed." : "No servers yet.";
  return <p className="faint grow sidebar-note">{info && note}</p>;
}

function ServerItem({ server, current, tabStop }: { server: ServerStatus; current: boolean; tabStop: boolean }) {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (!current) return;
    link.current?.scrollIntoView({ block: "nearest" });
    const isFocusInList = link.current?.closest("ul")?.contains(document.activeElement);
    if (isFocusInList) link.current?.focus();
  }, [current]);
  return (
    <li>
      <a
        ref={link}
        className="row sidebar-item"
        href={href("servers", server.name)}
        title={`${server.name}: ${STATES[server.state].word}`}
        onClick={focusPageAfterKey}
        tabIndex={tabStop ? 0 : -1}
        data-state={server.state}
        aria-current={current ? "page" : undefined}
      >
        <StateMark state={server.state} />
        <span className="clip grow">{server.name}</span>
        <ServerNote server={server} />
      </a>
    </li>
  );
}

/** The first that applies of: unsaved edits, an unusual state, changed tools, an update, and the number of tools. */
function ServerNote({ server }: { server: ServerStatus }) {
  const { sidebarWord, tone } = STATES[server.state];
  const settingsDraft = useServerValue(drafts, { server: server.name });
  const [suiteDraft] = useDraft(server.name);
  if (settingsDraft || suiteDraft) return <span className="sidebar-count warn">unsaved</span>;
  if (sidebarWord) return <span className={`sidebar-count ${tone}`}>{sidebarWord}</span>;
  if (server.changed_tools > 0) return <span className="sidebar-count warn">changed</span>;
  if (server.package?.latest) return <span className="sidebar-count">update</span>;
  return <span className="sidebar-count">{server.tools > 0 && server.tools}</span>;
}

function GatewayLine() {
  const isOffline = useStore(useHub().outage) !== null;
  const port = useReply("hub_info", {}).data?.port;
  return (
    <a className="row sidebar-item" href={href("clients")}>
      <StateMark state={isOffline ? "stopped" : "running"} />
      <span className="clip grow">{isOffline ? "Not running" : port && `Clients use port ${port}`}</span>
    </a>
  );
}
