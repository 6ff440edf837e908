import { useEffect } from "react";
import { Store } from "../api/store";

/** What would be lost if the page went away, in the user's words. */
export const unsavedWork = new Store<string[]>([]);

const descriptionsByOwner = new Map<object, string[]>();

/** Replaces all that `owner` has reported before. */
export function setUnsavedWork(owner: object, descriptions: string[]): void {
  if (descriptions.length > 0) descriptionsByOwner.set(owner, descriptions);
  else descriptionsByOwner.delete(owner);
  unsavedWork.set([...descriptionsByOwner.values()].flat());
}

/** Reports work that lasts only while the calling component is shown. A server's drafts belong in a `DraftStore`. */
export function useUnsavedWork(description: string | null): void {
  useEffect(() => {
    if (description === null) return;
    const owner = {};
    setUnsavedWork(owner, [description]);
    return () => setUnsavedWork(owner, []);
  }, [description]);
}
