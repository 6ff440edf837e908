// When the focused control is removed or disabled, a browser drops the focus to the page. There the user cannot see
// it, Tab may start again from the top, and letters are shortcuts.

/** The parts of the window that each remember where their focus was. */
const AREAS = "[role=dialog], dialog, main, body";

/** For each area, the control that last had the focus and then its ancestors up to the area. The latest comes first. */
let trails: HTMLElement[][] = [];

/** Passes a lost focus to the control that took the old one's place, or else to what was around that. Called once. */
export function keepFocusNearby(): void {
  addEventListener("focusin", ({ target }) => {
    if (target instanceof HTMLElement) remember(target);
  });
  const watcher = new MutationObserver(recoverFocus);
  watcher.observe(document.body, { subtree: true, childList: true, attributeFilter: ["disabled"] });
}

/** Focuses any element, and gives whether that worked. From one that is no control, Tab goes to the first control in it. */
export function focusElement(element: HTMLElement): boolean {
  const needsTabIndex = !element.hasAttribute("tabindex") && element.tabIndex < 0 && !element.isContentEditable;
  if (needsTabIndex) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  const hasFocus = document.activeElement === element;
  if (needsTabIndex) {
    // Otherwise it would go on taking the focus at every click inside it.
    const restore = () => element.removeAttribute("tabindex");
    if (hasFocus) element.addEventListener("blur", restore, { once: true });
    else restore();
  }
  return hasFocus;
}

function remember(control: HTMLElement): void {
  const trail = [control];
  let area = control;
  while (!area.matches(AREAS) && area.parentElement) {
    area = area.parentElement;
    trail.push(area);
  }
  const others = trails.filter((other) => other.at(-1) !== area && other.at(-1)?.isConnected);
  trails = [trail, ...others];
}

function recoverFocus(): void {
  const control = trails[0]?.[0];
  if (!control || isUsable(control)) return;
  const hasMovedOn = document.activeElement !== document.body && document.activeElement !== control;
  if (hasMovedOn) return;
  const successor = control.id ? document.getElementById(control.id) : null;
  const candidates = [successor, ...trails.flat()];
  for (const candidate of candidates) {
    if (candidate && candidate !== document.body && isUsable(candidate) && focusElement(candidate)) return;
  }
  trails = [];
}

function isUsable(element: HTMLElement): boolean {
  return element.isConnected && !element.matches(":disabled");
}
