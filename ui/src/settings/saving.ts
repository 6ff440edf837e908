import type { Hub } from "../api/hub";
import { asList } from "../json/exact";
import { type Entry, type EntryChanges, field, readEntry, withFields } from "./entry";
import { withCommandSplit } from "./entryFacts";
import { withoutBlankPairs } from "./pairs";
import { isSameValue } from "./textEdits";

export type TypedServer = {
  name: string;
  text: string;
  /** The server that is being edited, with the text that the edit began from. */
  saved?: { name: string; base: string };
};

/** Saves what was typed, with its command in a form that runs. Gives what the user should know about its clients. */
export async function saveTyped(hub: Hub, { name, text, saved }: TypedServer): Promise<string[]> {
  const replacing = saved?.name ?? null;
  const entry = withoutBlankPairs(withoutBlankPairs(readEntry(text), "env"), "headers");
  let toSave = entry.text;
  if (!saved || isCommandReadAnew(readEntry(saved.base), entry)) {
    const { command_line } = await hub.send("describe_entry", { entry: entry.text, replacing });
    if (command_line?.must_split) toSave = withCommandSplit(entry, command_line);
  }
  return hub.send("save_server", { name, entry: toSave, replacing, base: saved?.base });
}

/** How a command is read depends on its text, and on whether there are arguments. */
function isCommandReadAnew(before: Entry, after: Entry): boolean {
  const hasArguments = (entry: Entry) => asList(field(entry, "args")).length > 0;
  return (
    !isSameValue(field(before, "command"), field(after, "command")) || hasArguments(before) !== hasArguments(after)
  );
}

/** Sets some keys of a saved server, and keeps its comments. Gives the function that undoes that. */
export async function changeSettings(hub: Hub, name: string, changes: EntryChanges): Promise<() => Promise<unknown>> {
  const before = await hub.send("get_entry", { name });
  await hub.send("save_server", { name, entry: withFields(readEntry(before), changes), replacing: name, base: before });
  const after = await hub.send("get_entry", { name });
  return () => hub.send("save_server", { name, entry: before, replacing: name, base: after });
}
