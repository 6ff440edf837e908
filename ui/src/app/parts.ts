// F6 moves the focus through the parts of the window, as it does in other desktop programs.

import { PanelLeft, PanelRight } from "lucide-react";
import type { Action } from "../actions/action";
import { focusElement } from "../controls/lostFocus";

/** The sidebar, a page's header and tabs, its lists, and its panes and sections. */
const PARTS = ".sidebar, .page-header, .tabs, .pick, .calls-filters, .call-list, main section";

export const partActions: Action[] = [
  { label: "Go to the next part of the window", icon: PanelRight, shortcut: "f6", run: () => goToPart(1) },
  { label: "Go to the previous part of the window", icon: PanelLeft, shortcut: "shift+f6", run: () => goToPart(-1) },
];

function goToPart(step: 1 | -1): void {
  const parts = [...document.querySelectorAll<HTMLElement>(PARTS)];
  const focused = document.activeElement ?? document.body;
  const current = parts.findLastIndex((part) => part.contains(focused) || isBefore(part, focused));
  const part = parts.at((current + step) % parts.length);
  if (!part) return;
  // The focus goes to no button, which a stray Enter would press.
  focusElement(part.querySelector<HTMLElement>("[role=listbox]") ?? part);
  part.scrollIntoView({ block: "nearest" });
}

function isBefore(one: Element, other: Element): boolean {
  return (one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
}

/** After a link of the sidebar was followed by a key, the next Tab goes into the page and not on through the sidebar. */
export function focusPageAfterKey({ detail }: { detail: number }): void {
  const page = document.querySelector("main");
  if (detail === 0 && page) focusElement(page);
}
