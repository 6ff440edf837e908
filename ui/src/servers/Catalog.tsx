import type { LucideIcon } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useState } from "react";
import { ActionButton } from "../actions/ActionButton";
import { rank } from "../actions/rank";
import type { Lists, ServerStatus } from "../api/generated";
import { useHub, useReply } from "../api/hooks";
import { useStore } from "../api/store";
import { navigate } from "../app/route";
import { focusRequest, openForm } from "../calls/openForm";
import { Button } from "../controls/Button";
import { ErrorBoundary } from "../controls/ErrorBoundary";
import { Empty, PageBody } from "../controls/layout";
import { type Pickable, PickList } from "../controls/PickList";
import { Problem } from "../controls/Problem";
import { escapeControls, shorten } from "../text/untrusted";
import { serverActions } from "./actions";
import { ServerStore } from "./serverStore";
import type { TabProps } from "./tabProps";

/** For each tab, the id of the item that it opens with again. */
const lastOpenItems = new ServerStore<string>();

type Props<T> = TabProps & {
  /** Also the id of the tab. */
  noun: "tools" | "resources" | "prompts";
  icon: LucideIcon;
  read: (lists: Lists) => T[];
  belowList?: ReactNode;
  children: (selected: T, lists: Lists) => ReactNode;
};

/** A server's tools, resources or prompts in a list on the left. `children` draws the selected item beside the list. */
export function Catalog<T extends Pickable>({ read, ...props }: Props<T>) {
  const { server, noun, icon } = props;
  const { data: lists, error } = useReply("get_lists", { name: server.name, start: false });
  const items = useMemo(() => (lists ? read(lists) : []), [lists, read]);
  if (lists && items.length > 0) return <Listed {...props} items={items} lists={lists} />;
  if (server.listed_at_ms === null) return <Unlisted server={server} noun={noun} icon={icon} />;
  // The status, which has the number of each, may come before the lists do.
  if (server[noun] > 0 && !error) return <PageBody>{null}</PageBody>;
  if (lists && noun === "resources" && server.scope === "project" && server.state !== "running") {
    const note = "Those that it lists in a client's project are not shown here. Start it to see its others.";
    return <Empty icon={icon} title={`No resources of ${server.name} are known`} note={note} />;
  }
  if (lists) return <Empty icon={icon} title={`${server.name} offers no ${noun}`} />;
  return <PageBody>{error && <Problem problem={error} />}</PageBody>;
}

/** The item beside the list is always one that the list shows, so that nothing acts on an item that is filtered out. */
function Listed<T extends Pickable>(props: Omit<Props<T>, "read"> & { items: T[]; lists: Lists }) {
  const { server, noun, icon, items, lists, belowList, children } = props;
  // If the server's list changes, another item must not take the place of the first one.
  const [firstId] = useState(() => {
    const lastOpen = lastOpenItems.get({ server: server.name, item: noun });
    return (items.find(({ id }) => id === lastOpen) ?? items[0])?.id ?? "";
  });
  const wantedId = props.item ?? firstId;
  useEffect(() => lastOpenItems.set({ server: server.name, item: noun }, wantedId), [server.name, noun, wantedId]);
  const [filter, setFilter] = useState("");
  const searchable = useMemo(() => items.map((item) => ({ ...item, detail: item.description })), [items]);
  const shown = rank(searchable, filter);
  const selected = shown.find(({ id }) => id === wantedId);

  // The palette and the Back button may ask for an item that the filter hides.
  const [previousId, setPreviousId] = useState(wantedId);
  if (previousId !== wantedId) setPreviousId(wantedId);
  const [bestMatchId, setBestMatchId] = useState<string>();
  const wasChosenElsewhere = previousId !== wantedId && wantedId !== bestMatchId;
  const isAskedFor = useStore(focusRequest)?.id === wantedId || wasChosenElsewhere;
  if (isAskedFor && !selected && filter !== "") setFilter("");

  const select = (id: string) => navigate("servers", server.name, noun, id);
  const changeFilter = (text: string) => {
    setFilter(text);
    const [bestMatch] = rank(searchable, text);
    if (text.trim() === "" || !bestMatch) return;
    setBestMatchId(bestMatch.id);
    select(bestMatch.id);
  };
  const missing = `${server.name} has no ${noun.slice(0, -1)} named ${escapeControls(shorten(wantedId, 200))}`;
  return (
    <div className="catalog">
      <div className="pick">
        <PickList
          noun={noun}
          shown={shown}
          filter={filter}
          onFilter={changeFilter}
          selected={wantedId}
          onSelect={select}
          onOpen={() => openForm(server.name, noun, wantedId)}
        />
        {belowList}
      </div>
      {selected && <ErrorBoundary key={selected.id}>{children(selected, lists)}</ErrorBoundary>}
      {shown.length === 0 && (
        <div className="pane catalog-none">
          <Empty icon={icon} title={`No ${noun} match`}>
            <Button onClick={() => setFilter("")}>Clear the filter</Button>
          </Empty>
        </div>
      )}
      {!selected && filter === "" && (
        <div className="pane catalog-none">
          <Empty icon={icon} title={missing} note="Choose one from the list." />
        </div>
      )}
    </div>
  );
}

/** What the tab shows for a server whose lists have never been read. */
function Unlisted({ server, noun, icon }: { server: ServerStatus; noun: string; icon: LucideIcon }) {
  const { start, enable } = serverActions(useHub(), server);
  if (server.state === "starting") {
    return <Empty icon={icon} title="Starting…" note="A first start can take a while, if a package is downloaded." />;
  }
  if (server.problem) return <Empty icon={icon} title={`Its ${noun} appear here once it runs`} />;
  if (enable.applies) {
    return (
      <Empty icon={icon} title={`${server.name} is disabled`} note={`Enable and start it to see its ${noun}.`}>
        <ActionButton tone="primary" action={{ ...enable, shortLabel: undefined }} />
      </Empty>
    );
  }
  return (
    <Empty icon={icon} title={`${server.name} has not run yet`} note={`Start it once to see its ${noun}.`}>
      <ActionButton tone="primary" action={{ ...start, shortLabel: undefined }} />
    </Empty>
  );
}
