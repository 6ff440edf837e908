// People press twice. If the first press closes a dialog, the second must not reach what lay behind it.

import { SETTLE_MS } from "./useHasSettled";

/** Drops the second click of a double click if what got the first has gone. Called once, as the page loads. */
export function ignoreClicksThroughClosedViews(): void {
  let firstTarget: Node | undefined;
  const onClick = (event: MouseEvent) => {
    if (event.detail <= 1) {
      firstTarget = (event.target as Element).closest("dialog") ?? undefined;
    } else if (firstTarget && !firstTarget.isConnected) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", onClick, { capture: true });
}

/** Keeps Enter from the page for a moment, if it comes with the same modifiers as `first` and no other key came between. */
export function ignoreRepeatedEnter(first: KeyboardEvent): void {
  const listening = new AbortController();
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Control" || event.key === "Meta") return;
    const isRepeat = event.key === "Enter" && event.ctrlKey === first.ctrlKey && event.metaKey === first.metaKey;
    if (!isRepeat) return listening.abort();
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", onKeyDown, { capture: true, signal: listening.signal });
  setTimeout(() => listening.abort(), SETTLE_MS);
}
