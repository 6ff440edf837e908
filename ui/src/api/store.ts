import { useSyncExternalStore } from "react";

/** A value that lives outside React and that components can watch. */
export class Store<T> {
  private readonly watchers = new Set<() => void>();

  constructor(private value: T) {}

  get = (): T => this.value;

  set = (value: T): void => {
    this.value = value;
    for (const watcher of this.watchers) watcher();
  };

  update(change: (value: T) => T): void {
    this.set(change(this.value));
  }

  watch = (watcher: () => void): (() => void) => {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.watch, store.get);
}

/** A copy of `map` in which `key` is the newest of at most `limit` entries. */
export function withRecent<V>(map: ReadonlyMap<string, V>, key: string, value: V, limit: number): Map<string, V> {
  const others = [...map].filter(([other]) => other !== key);
  return new Map([...others, [key, value] as const].slice(-limit));
}
