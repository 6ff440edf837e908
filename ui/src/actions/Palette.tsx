import { useQueries } from "@tanstack/react-query";
import { Command } from "cmdk";
import { Search, Server, Wrench } from "lucide-react";
import { useMemo, useState } from "react";
import type { Lists } from "../api/generated";
import { replyQuery, useHub, useServers } from "../api/hooks";
import { navigate } from "../app/route";
import { Modal } from "../controls/Dialog";
import { VERBATIM } from "../controls/inputs";
import { serverActions } from "../servers/actions";
import { STATES } from "../servers/State";
import { readTool } from "../tools/tool";
import { type Action, applies, perform } from "./action";
import { rank } from "./rank";
import { shortcutLabel } from "./shortcuts";
import "./palette.css";

type Entry = Action & { detail?: string };

const SHOWN = 60;

const replies = (results: { data?: Lists }[]) => results.map(({ data }) => data);

/** Every action, server and tool, by a few letters of its name. */
export function Palette({ offered, onClose }: { offered: Action[]; onClose: () => void }) {
  const [search, setSearch] = useState("");
  const hub = useHub();
  const servers = useServers();
  const lists = useQueries({
    queries: servers.map(({ name, tools }) => ({
      ...replyQuery(hub, "get_lists", { name, start: false }),
      enabled: tools > 0,
    })),
    combine: replies,
  });
  const entries = useMemo((): Entry[] => {
    const labels = new Set(offered.map(({ label }) => label));
    return [
      ...offered,
      ...servers.map(({ name, state }) => ({
        label: name,
        detail: STATES[state].word,
        icon: Server,
        run: () => navigate("servers", name),
      })),
      ...servers
        .flatMap((server) => Object.values(serverActions(hub, server)))
        .filter((action) => applies(action) && !labels.has(action.label))
        // The shortcuts act on the open server only.
        .map((action) => ({ ...action, shortcut: undefined })),
      ...servers.flatMap((server, index) =>
        (lists[index]?.tools ?? []).map(readTool).map(({ name }) => ({
          label: name,
          detail: server.name,
          icon: Wrench,
          run: () => navigate("servers", server.name, "tools", name),
        })),
      ),
    ];
  }, [hub, offered, servers, lists]);

  const choose = (entry: Entry) => {
    onClose();
    // Closing gives the focus back, which must not undo an action that moves it.
    setTimeout(() => void perform(entry));
  };
  const found = rank(entries, search).slice(0, SHOWN);
  return (
    <Modal
      className="palette"
      aria-label="Command palette"
      onClose={onClose}
      onClick={(event) => event.target === event.currentTarget && onClose()}
    >
      <Command label="Search servers, tools and actions" shouldFilter={false} loop>
        <div className="row palette-search">
          <Search />
          <Command.Input
            {...VERBATIM}
            placeholder="Search servers, tools and actions"
            value={search}
            onValueChange={setSearch}
            data-autofocus
          />
        </div>
        {found.length === 0 && <p className="faint palette-none">Nothing matches.</p>}
        <Command.List>
          {found.map((entry, index) => (
            <Command.Item key={index} value={String(index)} className="row" onSelect={() => choose(entry)}>
              <entry.icon />
              <span className="clip">{entry.label}</span>
              <span className="faint clip grow">{entry.detail}</span>
              {entry.shortcut && <kbd>{shortcutLabel(entry.shortcut)}</kbd>}
            </Command.Item>
          ))}
        </Command.List>
      </Command>
    </Modal>
  );
}
