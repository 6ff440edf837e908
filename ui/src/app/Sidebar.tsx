import { ArrowDown, ArrowUp, ListFilter } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import logo from "../../../icons/icon.svg";
import { useOffer } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus } from "../api/generated";
import { useHub, useReply, useServers } from "../api/hooks";
import { useStore } from "../api/store";
import { FilterInput, matches } from "../controls/inputs";
import { Splitter } from "../controls/Splitter";
import { usePreference } from "../preferences/preferences";
import { StateMark, STATES } from "../servers/State";
import { useAppActions } from "./actions";
import { PAGES } from "./pages";
import { href, navigate } from "./route";

type Props = { page?: string; server?: string; tab?: string };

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
          <a key={id} className="row sidebar-item" href={href(id)} aria-current={id === page ? "page" : undefined}>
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
  const shown = servers.filter(({ name, state }) => matches(`${name} ${STATES[state].word}`, filter));
  const index = shown.findIndex(({ name }) => name === current);
  const step = (by: number) => {
    const next = shown[Math.max(0, index + by)];
    if (next) navigate("servers", next.name, tab ?? "tools");
  };
  const any = servers.length > 0;
  useOffer([
    { label: "Filter servers", icon: ListFilter, shortcut: "/", applies: any, run: () => input.current?.select() },
    { label: "Next server", icon: ArrowDown, shortcut: "j", applies: any, run: () => step(1) },
    { label: "Previous server", icon: ArrowUp, shortcut: "k", applies: any, run: () => step(-1) },
  ]);
  if (!any) return <p className="faint grow sidebar-note">No servers yet.</p>;
  return (
    <div
      className="sidebar-servers"
      onKeyDown={(event) => {
        if (event.key === "Enter" && event.target === input.current) {
          step(0);
          input.current?.blur();
        } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
          event.preventDefault();
          step(event.key === "ArrowDown" ? 1 : -1);
        }
      }}
    >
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

function ServerItem({ server, current, tabStop }: { server: ServerStatus; current: boolean; tabStop: boolean }) {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (!current) return;
    link.current?.scrollIntoView({ block: "nearest" });
    if (link.current?.closest("ul")?.contains(document.activeElement)) link.current.focus();
  }, [current]);
  const look = STATES[server.state];
  const { word, brief, tone } =
    server.changed_tools > 0 && !look.brief ? { ...look, brief: "changed", tone: "warn" } : look;
  return (
    <li>
      <a
        ref={link}
        className="row sidebar-item"
        href={href("servers", server.name)}
        title={`${server.name}: ${word}`}
        tabIndex={tabStop ? 0 : -1}
        data-state={server.state}
        aria-current={current ? "page" : undefined}
      >
        <StateMark state={server.state} />
        <span className="clip grow">{server.name}</span>
        <span className={`sidebar-count ${brief ? tone : ""}`}>{brief ?? (server.tools || "")}</span>
      </a>
    </li>
  );
}

function GatewayLine() {
  const gone = useStore(useHub().outage);
  const port = useReply("hub_info", {}).data?.port;
  return (
    <a className="row sidebar-item" href={href("clients")}>
      <StateMark state={gone ? "stopped" : "running"} />
      <span className="grow">Gateway</span>
      {gone ? "offline" : port && `:${port}`}
    </a>
  );
}
