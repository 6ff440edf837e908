import { Store, useStore } from "../api/store";

/** `base` is the saved text that the edit began from, or null for a suite that is not saved yet. */
export type Draft = { name: string; text: string; base: string | null };

/** The unsaved edit of each server, so that a look at its tools loses none. */
const drafts = new Store<ReadonlyMap<string, Draft | undefined>>(new Map());

export function useDraft(server: string): [Draft | undefined, (draft?: Draft) => void] {
  const keep = (draft?: Draft) =>
    drafts.update((all) => new Map(all).set(server, draft?.text === draft?.base ? undefined : draft));
  return [useStore(drafts).get(server), keep];
}

export function unusedName(names: string[]): string {
  let name = "main.yaml";
  for (let number = 2; names.includes(name); number++) name = `suite-${number}.yaml`;
  return name;
}
