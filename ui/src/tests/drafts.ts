import { DraftStore, useServerValue } from "../servers/serverStore";

/** `base` is the saved text that the edit began from, or null for a suite that is not saved yet. */
export type Draft = { name: string; text: string; base: string | null };

/** Each server's unsaved suite, which survives a look at another tab. */
const drafts = new DraftStore<Draft>(({ server }) => `A test suite of ${server}`);

export function useDraft(server: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const setDraft = (draft: Draft | undefined) => {
    const isChanged = draft !== undefined && draft.text !== draft.base;
    drafts.set({ server }, isChanged ? draft : undefined);
  };
  return [useServerValue(drafts, { server }), setDraft];
}

/** A file name for a new suite that is not among `names`. */
export function unusedName(names: string[]): string {
  let name = "main.yaml";
  for (let number = 2; names.includes(name); number++) name = `suite-${number}.yaml`;
  return name;
}
