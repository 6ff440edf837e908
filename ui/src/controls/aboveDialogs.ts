/**
 * Shows `element` above any dialog, until the returned function is called. A modal dialog covers and blocks all that is
 * outside it, so the element moves into the topmost one.
 */
export function keepAboveDialogs(element: HTMLElement, onMoved?: () => void): () => void {
  const place = () => {
    const parent = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    if (element.parentElement === parent) return;
    parent.append(element);
    onMoved?.();
  };
  place();
  const watcher = new MutationObserver(place);
  watcher.observe(document.body, { subtree: true, attributeFilter: ["open"] });
  return () => {
    watcher.disconnect();
    element.remove();
  };
}
