import type { LucideIcon } from "lucide-react";
import { useEffect, useRef } from "react";
import { reportFailure } from "../controls/Toasts";

/** Something the user can do, declared once. Buttons, shortcuts and the palette all read it. */
export type Action = {
  label: string;
  /** The words on its button, where the page already says what it acts on. */
  short?: string;
  icon: LucideIcon;
  /** Such as `n`, `shift+r` or `mod+k`. `mod` is ⌘ on macOS and Ctrl elsewhere. */
  shortcut?: string;
  /** False while it cannot be done. */
  applies?: boolean;
  run: () => unknown;
};

const offers = new Set<{ current: Action[] }>();

/** Puts actions in the palette and on their shortcuts while the calling component is shown. */
export function useOffer(actions: Action[]): void {
  const latest = useRef(actions);
  useEffect(() => {
    latest.current = actions;
  });
  useEffect(() => {
    offers.add(latest);
    return () => void offers.delete(latest);
  }, []);
}

/** What can be done now. */
export function offeredActions(): Action[] {
  return [...offers].flatMap((offer) => offer.current).filter(applies);
}

export function applies(action: Action): boolean {
  return action.applies !== false;
}

export async function perform(action: Action): Promise<void> {
  try {
    await action.run();
  } catch (error) {
    reportFailure(error);
  }
}
