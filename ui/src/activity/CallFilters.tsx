import { useQuery } from "@tanstack/react-query";
import { Search } from "lucide-react";
import { useEffect, useMemo, useRef, useState } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ActivityEntry, ActivityFilter, CallOutcome } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { titleOfClient } from "../clients/title";
import { FilterInput, Select } from "../controls/inputs";
import { escapeControls, shorten } from "../text/untrusted";
import { OWN_CALLERS } from "./CallList";
import { exportAction } from "./ExportDialog";

/** The search waits for a pause in typing, since each search reads the whole record. */
const SEARCH_DELAY_MS = 200;
/** The names in this many of the newest listed calls are added to the filters' choices. */
const NEWEST_CALLS = 500;
const NAMES_CACHED_MS = 30_000;
/** A long name would make its whole menu wide. */
const MAX_NAME_LENGTH = 60;

/** "failed" stands for every outcome but "ok", since that is what people look for under that word. */
type OutcomeChoice = CallOutcome | "no_answer" | "";

const OUTCOME_OPTIONS: [OutcomeChoice, string][] = [
  ["", "Any outcome"],
  ["ok", "ok"],
  ["failed", "failed, in any way"],
  ["error", "error from the tool"],
  ["rejected", "rejected by the server"],
  ["no_answer", "failed, with no answer"],
  ["refused", "refused by your settings"],
  ["held", "held as a changed tool"],
  ["denied", "denied, refused or held"],
  ["cancelled", "cancelled"],
];

function choiceOf({ failed, outcome }: ActivityFilter): OutcomeChoice {
  if (failed) return "failed";
  return outcome === "failed" ? "no_answer" : (outcome ?? "");
}

function withChoice(filter: ActivityFilter, choice: OutcomeChoice): ActivityFilter {
  if (choice === "failed") return { ...filter, failed: true, outcome: undefined };
  return { ...filter, failed: undefined, outcome: choice === "no_answer" ? "failed" : choice || undefined };
}

type Props = {
  filter: ActivityFilter;
  onChange: (change: (filter: ActivityFilter) => ActivityFilter) => void;
  entries: ActivityEntry[] | null;
  isServerFixed: boolean;
  /** Called for the down arrow or Enter in the search field. */
  onGoToList: () => void;
};

/** The bar above a list of calls: a search field, a menu each for the client, server, tool and outcome, and Export. */
export function CallFilters({ filter, onChange, entries, isServerFixed, onGoToList }: Props) {
  const searchInput = useRef<HTMLInputElement>(null);
  const [text, setText] = useState(filter.text ?? "");
  useEffect(() => {
    const timer = setTimeout(() => onChange((current) => withText(current, text)), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [text, onChange]);
  const exportCalls = exportAction(filter, entries !== null && entries.length > 0);
  useRegisterActions([
    exportCalls,
    { label: "Search calls", icon: Search, shortcut: "f", run: () => searchInput.current?.select() },
  ]);

  // The hub reads the whole record to find the names, so it is asked seldom, and newer names are taken from the list.
  const query = replyQuery(useHub(), "get_facets", { server: filter.server ?? null });
  const facets = useQuery({ ...query, staleTime: NAMES_CACHED_MS }).data;
  const newestCalls = useMemo(
    () => (entries ?? []).slice(0, NEWEST_CALLS).filter((entry) => entry.type === "call"),
    [entries],
  );
  const nameFilter = (key: "client" | "server" | "tool", recordedNames: string[] = []) => {
    const names = new Set([...recordedNames, ...newestCalls.map((call) => call[key])]);
    names.delete("");
    const labelOf = (name: string) =>
      shorten(key === "client" ? (OWN_CALLERS.get(name) ?? titleOfClient(name)) : name, MAX_NAME_LENGTH);
    const options = [...names].sort().map((name) => [name, escapeControls(labelOf(name))] as const);
    return (
      <Select
        aria-label={`Filter by ${key}`}
        options={[["", `Any ${key}`], ...options]}
        value={filter[key] ?? ""}
        onChange={(name) => onChange((current) => ({ ...current, [key]: name || undefined }))}
      />
    );
  };
  return (
    <div className="bar row calls-filters">
      <FilterInput
        ref={searchInput}
        label="Search calls"
        maxLength={250}
        value={text}
        onChange={setText}
        // An export that is begun right after typing must already go by the text.
        onBlur={() => onChange((current) => withText(current, text))}
        onKeyDown={({ key, nativeEvent }) => {
          if (!["ArrowDown", "Enter"].includes(key) || nativeEvent.isComposing) return;
          onChange((current) => withText(current, text));
          onGoToList();
        }}
      />
      {nameFilter("client", facets?.clients)}
      {!isServerFixed && nameFilter("server", facets?.servers)}
      {nameFilter("tool", facets?.tools)}
      <Select
        aria-label="Filter by outcome"
        options={OUTCOME_OPTIONS}
        value={choiceOf(filter)}
        onChange={(choice) => onChange((current) => withChoice(current, choice))}
      />
      <ActionButton action={exportCalls} tone="quiet" />
    </div>
  );
}

/** Returns the same object if the text is unchanged, because a new filter object reloads the list. */
function withText(filter: ActivityFilter, text: string): ActivityFilter {
  if ((filter.text ?? "") === text) return filter;
  return { ...filter, text: text || undefined };
}
