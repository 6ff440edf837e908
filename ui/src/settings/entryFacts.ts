import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { CommandLine, EntryFacts } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { asList, asObject } from "../json/exact";
import { type Entry, type EntryChanges, field, withFields } from "./entry";

/** Each keystroke makes a new query, whose key may hold a secret. */
const KEPT_MS = 1000;

/** How Patchbay would read an entry that is being typed. `replacing` is the name that the server is saved under. */
export function useEntryFacts(entry: Entry, replacing: string | null) {
  const hub = useHub();
  const queryFor = (text: string) => replyQuery(hub, "describe_entry", { entry: text, replacing });
  const query = useQuery({ ...queryFor(entry.text), placeholderData: keepPreviousData, staleTime: 0, gcTime: KEPT_MS });
  /** Shows the kind that the user has just chosen for `text` at once, and not only when the hub has answered. */
  const expectKind = (text: string, is_remote: boolean) => {
    const facts: EntryFacts = {
      is_remote,
      may_be_unencrypted: false,
      has_authorization_header: false,
      command_line: null,
      command_problem: null,
    };
    hub.queries.setQueryData(queryFor(text).queryKey, facts);
  };
  return { facts: query.data, error: query.error, isCurrent: !query.isPlaceholderData, expectKind };
}

/** The entry's text with the parts of its command line in their own fields. */
export function withCommandSplit(entry: Entry, { command, args, env, cwd }: CommandLine): string {
  const changes: EntryChanges = { command };
  if (args.length > 0) changes.args = [...args, ...asList(field(entry, "args"))];
  if (Object.keys(env).length > 0) changes.env = { ...asObject(field(entry, "env")), ...env };
  if (cwd !== null) changes.cwd = cwd;
  return withFields(entry, changes);
}
