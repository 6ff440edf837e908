import { useSyncExternalStore } from "react";
import { Store } from "../api/store";
import { setUnsavedWork } from "../controls/unsavedWork";
import { type NewNameOf, onServerNamesChanged } from "./serverNames";

/** `item` tells one server's values apart, in a store that keeps several for each server. */
export type ServerKey = { server: string; item?: string };

type Row<T> = ServerKey & { value: T };

const allStores = new Set<{ copyOf: (server: string) => () => void }>();

/** Copies all that the window keeps of a server that is about to be removed. Gives the function that puts it back. */
export function copyValuesOf(server: string): () => void {
  const restorers = [...allStores].map((store) => store.copyOf(server));
  return () => restorers.forEach((restore) => restore());
}

/**
 * Values that belong to servers and outlive a view, such as drafts and results.
 * A value follows its server's rename, and is forgotten when its server is removed.
 */
export class ServerStore<T> {
  private readonly rows = new Store<Row<T>[]>([]);
  readonly watch = this.rows.watch;

  /** Beyond `limit` values, the value that was set longest ago is dropped. */
  constructor(private readonly limit = Infinity) {
    onServerNamesChanged((newNameOf) => this.rename(newNameOf));
    allStores.add(this);
  }

  copyOf(server: string): () => void {
    const rows = this.rows.get().filter((row) => row.server === server);
    return () => rows.forEach(({ value, ...key }) => this.set(key, value));
  }

  get(key: ServerKey): T | undefined {
    return this.rows.get().find((row) => isSameKey(row, key))?.value;
  }

  keys(): ServerKey[] {
    return this.rows.get().map(({ server, item }) => ({ server, item }));
  }

  /** Setting `undefined` deletes the value. */
  set(key: ServerKey, value: T | undefined): void {
    const rows = this.rows.get().filter((row) => !isSameKey(row, key));
    if (value !== undefined) rows.push({ ...key, value });
    this.rows.set(rows.slice(-this.limit));
  }

  /** Runs slow `work`, whose `set` reaches the same server after a rename, and does nothing after a removal. */
  async setDuring<R>(key: ServerKey, work: (set: (value: T | undefined) => void) => Promise<R>): Promise<R> {
    let server: string | null = key.server;
    const stopFollowing = onServerNamesChanged((newNameOf) => {
      if (server !== null) server = newNameOf(server);
    });
    try {
      return await work((value) => {
        if (server !== null) this.set({ ...key, server }, value);
      });
    } finally {
      stopFollowing();
    }
  }

  private rename(newNameOf: NewNameOf): void {
    const rows: Row<T>[] = [];
    for (const row of this.rows.get()) {
      const server = newNameOf(row.server);
      if (server !== null) rows.push({ ...row, server });
    }
    this.rows.set(rows);
  }
}

/** Edits that are not saved yet. While it holds any, reloading, closing the window and quitting ask first. */
export class DraftStore<T> extends ServerStore<T> {
  private readonly discarded = new ServerStore<T>();

  /** `describe` names a draft for that question, as in "The settings of files". */
  constructor(describe: (key: ServerKey) => string) {
    super();
    this.watch(() => setUnsavedWork(this, this.keys().map(describe)));
  }

  /** Deletes a draft. `offerUndo` gets the function that gives it back to the same server, whatever its name is then. */
  discard(key: ServerKey, offerUndo: (undo: () => Promise<void>) => void): void {
    this.discarded.set(key, this.get(key));
    this.set(key, undefined);
    const draft = this.discarded.get(key);
    offerUndo(async () => {
      const presentKey = this.discarded.keys().find((candidate) => this.discarded.get(candidate) === draft);
      if (presentKey) this.set(presentKey, draft);
    });
  }
}

export function useServerValue<T>(store: ServerStore<T>, key: ServerKey): T | undefined {
  return useSyncExternalStore(store.watch, () => store.get(key));
}

function isSameKey(a: ServerKey, b: ServerKey): boolean {
  return a.server === b.server && a.item === b.item;
}
