import { ENTRY_LABELS } from "../api/generated";
import { asText, member } from "../json/exact";
import { DraftStore, ServerStore } from "../servers/serverStore";
import { type Entry, readEntry } from "./entry";
import { commentsIn, isSameValue, withValue } from "./textEdits";

export type Draft = {
  /** Set only while the name is edited, so that saving does not undo a rename that was made elsewhere. */
  newName?: string;
  text: string;
  /** The saved text that the edit began from. */
  base: string;
};

/** Each server's unsaved settings, which survive a look at another tab. */
export const drafts = new DraftStore<Draft>(({ server }) => `The settings of ${server}`);

/** The name and the text that each server had before its last save in this window. */
export const earlierSettings = new ServerStore<{ name: string; text: string }>();

export function isChanged({ newName, text, base }: Draft): boolean {
  return newName !== undefined || text !== base;
}

type Rebased = {
  /** Has what was changed elsewhere too. Where both sides changed the same thing, it has the user's. */
  draft: Draft;
  /** What both sides changed: the label of each key, or the word "comments". */
  clashes: string[];
};

/** Moves a draft onto what is `saved` now, so that saving it does not undo a change that was made elsewhere. */
export function rebase(draft: Draft, saved: string): Rebased {
  if (draft.base === saved) return { draft, clashes: [] };
  const base = readEntry(draft.base);
  const mine = readEntry(draft.text);
  const theirs = readEntry(saved);
  if (mine.error) return { draft, clashes: [] };
  if (base.error || theirs.error) return { draft: { ...draft, base: saved }, clashes: ["everything"] };

  const myKeys = changedKeys(base, mine);
  const theirKeys = changedKeys(base, theirs);
  const different = changedKeys(mine, theirs);
  const clashes = myKeys.filter((key) => theirKeys.includes(key) && different.includes(key)).map(labelOf);

  // Only one side's comments can be kept, so the changes of the other side are made in that side's text.
  const theyCommented = !hasSameComments(base, theirs) && !hasSameComments(mine, theirs);
  if (theyCommented && hasSameComments(base, mine)) {
    return { draft: { ...draft, text: withKeysOf(mine, myKeys, saved), base: saved }, clashes };
  }
  if (theyCommented) clashes.push("comments");
  const onlyTheirKeys = theirKeys.filter((key) => !myKeys.includes(key));
  return { draft: { ...draft, text: withKeysOf(theirs, onlyTheirKeys, draft.text), base: saved }, clashes };
}

/** The labels of the settings in which two texts differ. */
export function changedLabels(before: string, after: string): string[] {
  return changedKeys(readEntry(before), readEntry(after)).map(labelOf);
}

function labelOf(key: string): string {
  return asText(member(ENTRY_LABELS, key)) ?? `\`${key}\``;
}

function changedKeys(before: Entry, after: Entry): string[] {
  const keys = new Set([...Object.keys(before.fields), ...Object.keys(after.fields)]);
  return [...keys].filter((key) => !isSameValue(member(before.fields, key), member(after.fields, key)));
}

function hasSameComments(a: Entry, b: Entry): boolean {
  return isSameValue(commentsIn(a.text), commentsIn(b.text));
}

function withKeysOf(source: Entry, keys: string[], text: string): string {
  for (const key of keys) text = withValue(text, [key], member(source.fields, key));
  return text;
}
