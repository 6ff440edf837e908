import { Activity, SearchX } from "lucide-react";
import { useEffect, useState } from "react";
import type { ActivityFilter } from "../api/generated";
import { Store } from "../api/store";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { ErrorBoundary } from "../controls/ErrorBoundary";
import { Empty } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { ServerStore } from "../servers/serverStore";
import { useActivityReader } from "./activityReader";
import { CallFilters } from "./CallFilters";
import { CallList } from "./CallList";
import { CallPane } from "./CallPane";

/** Up to 15 digits fit a JavaScript number exactly. */
const CALL_ID = /^\d{1,15}$/;

// The last filter of each server's tab, and of the page for all servers, survives a look at another page.
const lastTabFilters = new ServerStore<ActivityFilter>();
const lastPageFilter = new Store<ActivityFilter>({});

function lastFilter(server: string | undefined): ActivityFilter {
  return server === undefined ? lastPageFilter.get() : { ...lastTabFilters.get({ server }), server };
}

type Props = {
  /** Limits the view to one server's calls. */
  server?: string;
  /** The address of the view. The open call's id is added to it, and comes back as `item`. */
  route: string[];
  item?: string;
};

/** Filters, the calls that match them, and the open call. */
export function Calls({ server, route, item }: Props) {
  const [filter, setFilter] = useState(() => lastFilter(server));
  useEffect(() => {
    if (server === undefined) lastPageFilter.set(filter);
    else lastTabFilters.set({ server }, filter);
  }, [server, filter]);
  const [listing, reader] = useActivityReader(filter);
  const isEmpty = listing.entries?.length === 0;
  // If the calls could not be read, nobody knows whether there are any.
  const isKnownEmpty = isEmpty && !listing.problem;
  const chosenFilters = server ? { ...filter, server: undefined } : filter;
  const isFiltered = Object.values(chosenFilters).some(Boolean);

  const selected = item !== undefined && CALL_ID.test(item) ? Number(item) : undefined;
  const select = (id: number | undefined) => {
    if (id === undefined) navigate(...route);
    else navigate(...route, String(id));
  };

  // A search makes a new list, which can take the focus only once it has been read.
  const [wantsListFocus, setWantsListFocus] = useState(false);
  if (wantsListFocus && isEmpty) setWantsListFocus(false);

  // A new key mounts the filters afresh, which empties their search field.
  const [filtersKey, setFiltersKey] = useState(0);
  const resetFilters = () => {
    setFilter({ server });
    setFiltersKey(filtersKey + 1);
  };

  return (
    <>
      <CallFilters
        key={filtersKey}
        filter={filter}
        onChange={setFilter}
        entries={listing.entries}
        isServerFixed={!!server}
        onGoToList={() => setWantsListFocus(true)}
      />
      {listing.problem && (
        <div className="calls-problem">
          <Problem problem={listing.problem} tone="warn" />
        </div>
      )}
      <div className="calls">
        {!isEmpty && (
          <CallList
            key={JSON.stringify(filter)}
            listing={listing}
            reader={reader}
            showsServer={!server}
            selected={selected}
            onSelect={select}
            wantsFocus={wantsListFocus}
            onFocused={() => setWantsListFocus(false)}
          />
        )}
        {isEmpty && isFiltered && (
          <Empty icon={SearchX} title="No calls match">
            <Button onClick={resetFilters}>Show all calls</Button>
          </Empty>
        )}
        {isKnownEmpty && !isFiltered && (
          <Empty
            icon={Activity}
            title="No calls yet"
            note="Each call of a tool, by an AI client or by you, appears here as it ends."
          >
            <Button onClick={() => navigate("clients")}>Go to Clients</Button>
            {server && <Button onClick={() => navigate("servers", server, "tools")}>Run a tool</Button>}
          </Empty>
        )}
        {selected !== undefined && (
          <section className="pane" aria-label="Call">
            <ErrorBoundary key={selected}>
              <CallPane id={selected} onClose={() => select(undefined)} />
            </ErrorBoundary>
          </section>
        )}
      </div>
    </>
  );
}
