// The corner of the window in which questions and approvals wait.

import { shortcutOf } from "../actions/shortcuts";
import { Store } from "../api/store";
import { keepAboveDialogs } from "../controls/aboveDialogs";

export const GO_TO_CARD_SHORTCUT = "mod+shift+a";

type Card = { id: string; element: HTMLElement; focus: () => void };

/** The cards that are in the tray. */
export const cards = new Store<Card[]>([]);

/** Cards are drawn into this element. */
export const tray = document.createElement("div");
tray.className = "waiting-tray";

/** Where the focus was before the user went to a card. */
let focusBefore: HTMLElement | null = null;

tray.addEventListener("focusin", ({ relatedTarget }) => {
  if (relatedTarget instanceof HTMLElement && !tray.contains(relatedTarget)) focusBefore = relatedTarget;
});

/** Set while the tray is shown. */
let removeTray: (() => void) | undefined;

/** Moves the focus to the first card, or from one card to the next. */
export function goToCard(): void {
  const all = cards.get();
  const current = all.findIndex(({ element }) => element.contains(document.activeElement));
  all[(current + 1) % all.length]?.focus();
}

/** The usual shortcuts are off while a dialog is open, and this one must work there too. */
function goToCardOnShortcut(event: KeyboardEvent): void {
  if (shortcutOf(event) !== GO_TO_CARD_SHORTCUT) return;
  event.preventDefault();
  goToCard();
}

/** A dialog must not move while the user aims at its buttons, so a card that arrives during one begins put aside. */
export function wouldCoverDialog(): boolean {
  const topmost = [...document.querySelectorAll("dialog.dialog[open]")].at(-1);
  return topmost !== undefined && !topmost.hasAttribute("data-beside-card");
}

/** Moves a dialog out from under an open card. It stays there until it closes, since a card may also leave unasked. */
function makeRoomBesideDialog(): void {
  if (tray.querySelector(".waiting-card:not([hidden])")) tray.closest("dialog")?.setAttribute("data-beside-card", "");
}

/** Shows the tray for as long as it has a card. Returns the function that takes this card out. */
export function addCard(card: Card): () => void {
  removeTray ??= keepAboveDialogs(tray, makeRoomBesideDialog);
  makeRoomBesideDialog();
  addEventListener("keydown", goToCardOnShortcut, { capture: true });
  cards.update((others) => [...others, card]);
  return () => {
    cards.update((all) => all.filter((other) => other !== card));
    giveFocusBack();
    if (cards.get().length > 0) return;
    removeEventListener("keydown", goToCardOnShortcut, { capture: true });
    removeTray?.();
    removeTray = undefined;
  };
}

/** If the focus went away with a card, puts it where it was before. */
function giveFocusBack(): void {
  const { activeElement, body } = document;
  const isHidden = tray.contains(activeElement) && activeElement?.closest("[hidden]");
  if (activeElement !== body && !isHidden) return;
  focusBefore?.focus();
  focusBefore = null;
}
