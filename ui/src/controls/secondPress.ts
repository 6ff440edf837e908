// People press twice. If the first press opens or closes a dialog or a card, the second must not reach what is there
// by then.

import { SETTLE_MS } from "./useHasSettled";

/** A second click counts as the same one within this many pixels. */
const SAME_SPOT_PX = 10;
const MODIFIER_KEYS = ["Control", "Meta", "Shift", "Alt"];

/** The latest click or key that reached the page. */
let lastPress: MouseEvent | KeyboardEvent | undefined;
/** The dialog that the latest single click was in. */
let clickedDialog: Element | null = null;
/** It runs while a repeat of `lastPress` is dropped. */
let guardTimer: ReturnType<typeof setTimeout> | undefined;

/** Called once, as the page loads. */
export function watchForSecondPresses(): void {
  // The press of the button would move the focus and select a word, before there is a click.
  addEventListener("mousedown", onMouse, { capture: true });
  addEventListener("click", onMouse, { capture: true });
  addEventListener("keydown", onKeyDown, { capture: true });
}

/** Drops repeats of the latest click or key for a moment, or until the user presses something else. */
export function ignoreSecondPress(): void {
  endGuard();
  guardTimer = setTimeout(endGuard, SETTLE_MS);
}

export function wasLastPressEnter(): boolean {
  return lastPress instanceof KeyboardEvent && lastPress.key === "Enter";
}

function onMouse(event: MouseEvent): void {
  const isMadeByKey = event.detail === 0;
  if (isMadeByKey) return;
  const dialog = (event.target as Element).closest("dialog");
  if (event.detail === 1) clickedDialog = dialog;
  const isOnSameSpot =
    lastPress instanceof MouseEvent && Math.hypot(event.x - lastPress.x, event.y - lastPress.y) < SAME_SPOT_PX;
  if (dialog !== clickedDialog) drop(event);
  else takePress(event, isOnSameSpot);
}

function onKeyDown(event: KeyboardEvent): void {
  if (MODIFIER_KEYS.includes(event.key)) return;
  const isSameKey =
    lastPress instanceof KeyboardEvent &&
    event.key === lastPress.key &&
    event.ctrlKey === lastPress.ctrlKey &&
    event.metaKey === lastPress.metaKey;
  takePress(event, isSameKey);
}

function takePress(event: MouseEvent | KeyboardEvent, isRepeat: boolean): void {
  // A new card guards its own buttons, and one that has stayed, to show a mistake, may be answered again at once.
  const isInCard = (event.target as Element).closest(".waiting-card") !== null;
  if (isRepeat && guardTimer !== undefined && !isInCard) return drop(event);
  endGuard();
  lastPress = event;
}

function endGuard(): void {
  clearTimeout(guardTimer);
  guardTimer = undefined;
}

function drop(event: Event): void {
  event.preventDefault();
  event.stopImmediatePropagation();
}
