import type { LucideIcon } from "lucide-react";
import { useEffect, useRef } from "react";
import { reportFailure } from "../controls/Toasts";

/** Something the user can do, declared once. Buttons, shortcuts and the palette all read it. */
export type Action = {
  label: string;
  /** The button's text, for a page that already says what the action acts on. */
  shortLabel?: string;
  icon: LucideIcon;
  /**
   * Such as `n` or `mod+k`. `mod` is ⌘ on macOS and Ctrl elsewhere. A key without it may be pressed by accident, so it is
   * only for an action that changes nothing, such as opening a page or a dialog.
   */
  shortcut?: string;
  /** False while the action cannot be run. The default is true. */
  applies?: boolean;
  run: () => unknown;
};

/** For each mounted component that calls `useRegisterActions`, a ref to its latest actions. */
const registrations = new Set<{ current: Action[] }>();

/** Puts actions in the palette and on their shortcuts while the calling component is shown. */
export function useRegisterActions(actions: Action[]): void {
  const registration = useRef(actions);
  useEffect(() => {
    registration.current = actions;
  });
  useEffect(() => {
    registrations.add(registration);
    return () => {
      registrations.delete(registration);
    };
  }, []);
}

/** The registered actions that apply now. */
export function registeredActions(): Action[] {
  return [...registrations].flatMap((registration) => registration.current).filter(applies);
}

export function applies(action: Action): boolean {
  return action.applies !== false;
}

/** The same action for a button in a dialog, which `close` closes before the action runs. */
export function closingFirst(action: Action, close: () => void): Action {
  const run = () => {
    close();
    return action.run();
  };
  return { ...action, run };
}

export async function runAction(action: Action): Promise<void> {
  try {
    await action.run();
  } catch (error) {
    reportFailure(error);
  }
}
