// The rows of `env` or `headers`. They are read from the text and addressed by position, because a row that is being
// typed may have no name, or the name of another.

import type { Node } from "jsonc-parser";
import type { Json } from "../json/exact";
import { type Entry, type EntryKey, readEntry, spelling, withFields } from "./entry";
import { nodeAt, valueOf, withMember, withNodeReplaced, withoutMember } from "./textEdits";

export type Pair = { name: string; value: Json | undefined };

function propertiesOf(entry: Entry, key: EntryKey): Node[] {
  const object = nodeAt(entry.text, [spelling(entry, key)]);
  return (object?.type === "object" && object.children) || [];
}

export function pairsOf(entry: Entry, key: EntryKey): Pair[] {
  return propertiesOf(entry, key).map(({ children: [name, value] = [] }) => ({
    name: String(name?.value),
    value: value && valueOf(entry.text, value),
  }));
}

export function withBlankPair(entry: Entry, key: EntryKey): string {
  const count = propertiesOf(entry, key).length;
  if (count === 0) return withFields(entry, { [key]: { "": "" } });
  return withMember(entry.text, [spelling(entry, key)], count, "", "");
}

export function withPairChanged(entry: Entry, key: EntryKey, index: number, part: keyof Pair, typed: string): string {
  const node = propertiesOf(entry, key)[index]?.children?.[part === "name" ? 0 : 1];
  return node ? withNodeReplaced(entry.text, node, typed) : entry.text;
}

export function withoutPair(entry: Entry, key: EntryKey, index: number): string {
  if (propertiesOf(entry, key).length === 1) return withFields(entry, { [key]: undefined });
  return withoutMember(entry.text, [spelling(entry, key)], index);
}

/** Removes the rows that were added and left empty. */
export function withoutBlankPairs(entry: Entry, key: EntryKey): Entry {
  for (;;) {
    const index = pairsOf(entry, key).findIndex(({ name, value }) => name === "" && value === "");
    if (index < 0) return entry;
    entry = readEntry(withoutPair(entry, key, index));
  }
}
