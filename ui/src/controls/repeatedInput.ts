// People press twice. If the first press opens or closes a dialog, the second must not reach what is there by then.

import { SETTLE_MS } from "./useHasSettled";

/** Drops the second click of a double click if it is not in the same dialog as the first. Called once, as the page loads. */
export function ignoreClicksThroughDialogs(): void {
  let firstDialog: Element | null = null;
  const onMouse = (event: MouseEvent) => {
    const dialog = (event.target as Element).closest("dialog");
    if (event.detail <= 1) {
      firstDialog = dialog;
    } else if (dialog !== firstDialog) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  // The press of the button would move the focus and select a word, before there is a click.
  addEventListener("mousedown", onMouse, { capture: true });
  addEventListener("click", onMouse, { capture: true });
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
