import { isTyping } from "../actions/shortcuts";
import { SETTLE_MS } from "../controls/useHasSettled";
import { tray } from "./tray";

/** A second click counts as the same one within this many pixels. */
const SAME_SPOT_PX = 10;

/**
 * Keeps a repeat of `first` from the page for a moment. The card that it answered is gone by then, so a second click
 * would press what lay under the card, and a second key would act on the form that has the focus again.
 */
export function ignoreSecondPress(first: MouseEvent | KeyboardEvent): void {
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  const ignore = (event: Event) => {
    if (tray.contains(event.target as Node)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const isByPointer = first instanceof MouseEvent && first.detail > 0;
  if (isByPointer) {
    const ignoreOnSameSpot = (event: MouseEvent) => {
      if (Math.hypot(event.x - first.x, event.y - first.y) < SAME_SPOT_PX) ignore(event);
    };
    addEventListener("click", ignoreOnSameSpot, options);
  } else {
    const ignoreAnsweringKey = (event: KeyboardEvent) => {
      if (event.key === "Enter" || event.key === "Escape" || (event.key === " " && !isTyping(event))) ignore(event);
    };
    addEventListener("keydown", ignoreAnsweringKey, options);
  }
  setTimeout(() => listening.abort(), SETTLE_MS);
}
