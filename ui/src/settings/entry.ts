import { ENTRY_KEYS, type ServerEntry } from "../api/generated";
import { isObject, type Json, type JsonObject, parseJson } from "../json/exact";
import { withValue } from "./textEdits";

/** A server's entry as JSONC text. The form edits the text itself, so comments and unknown keys stay. */
export type Entry = { text: string; fields: JsonObject; error?: string };

export type EntryKey = keyof ServerEntry;

/** New values for some keys. They are any JSON, because a value that is half typed may not have its key's type yet. */
export type EntryChanges = { [Key in EntryKey]?: Json };

export function readEntry(text: string): Entry {
  const { value, error } = parseJson(text);
  if (isObject(value)) return { text, fields: value };
  return { text, fields: {}, error: error ?? "The settings must be in braces: { … }" };
}

/** The key as this entry spells it, such as `authToken` for `auth_token`. */
export function spelling({ fields }: Entry, key: EntryKey): string {
  const spellings = [key, ...ENTRY_KEYS[key].otherSpellings];
  return spellings.find((candidate) => fields[candidate] !== undefined) ?? key;
}

export function field(entry: Entry, key: EntryKey): Json | undefined {
  return entry.fields[spelling(entry, key)];
}

/** The entry's text with these keys set. `undefined` removes a key. */
export function withFields(entry: Entry, changes: EntryChanges): string {
  let { text } = entry;
  for (const key of Object.keys(changes) as EntryKey[]) text = withValue(text, [spelling(entry, key)], changes[key]);
  return text;
}
