import { useEffect } from "react";
import { isDialogOpen } from "../controls/Dialog";
import { registeredActions, runAction } from "./action";

const IS_MAC = /Mac/.test(navigator.userAgent);
const KEY_NAMES: Record<string, string> = { mod: IS_MAC ? "⌘" : "Ctrl", shift: IS_MAC ? "⇧" : "Shift", enter: "↵" };

export function shortcutLabel(shortcut: string): string {
  const keys = shortcut.split("+").map((key) => KEY_NAMES[key] ?? key.toUpperCase());
  return keys.join(IS_MAC ? "" : " ");
}

/** The pressed keys, spelled as an action's `shortcut`. */
export function shortcutOf(event: KeyboardEvent): string {
  const hasMod = IS_MAC ? event.metaKey : event.ctrlKey;
  const hasOtherModifier = event.altKey || (IS_MAC ? event.ctrlKey : event.metaKey);
  const keys: string[] = [];
  // No shortcut has "other" in it, so such a combination is left to the system.
  if (hasOtherModifier) keys.push("other");
  if (hasMod) keys.push("mod");
  // Some layouts need Shift for a digit or a slash, so Shift counts with letters and F6 only.
  if (event.shiftKey && /^([a-z]|F6)$/i.test(event.key)) keys.push("shift");
  keys.push(event.key.toLowerCase());
  return keys.join("+");
}

export function isTyping({ target }: Event): boolean {
  const fields = "textarea, select, input:not([type=checkbox]), [contenteditable]";
  return target instanceof Element && target.closest(fields) !== null;
}

/** Anywhere in a form, the user may believe that the focus is in a field. */
function isInForm({ target }: Event): boolean {
  return target instanceof Element && target.closest("form, [data-form]") !== null;
}

/** Runs the action whose shortcut is pressed. In a field or a form, only F6 and shortcuts with `mod` work. */
export function useShortcuts(): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.defaultPrevented || event.isComposing || isDialogOpen()) return;
      const shortcut = shortcutOf(event);
      // Escape leaves a field, so that the keys without `mod` work again.
      if (shortcut === "escape" && (isTyping(event) || isInForm(event))) return (event.target as HTMLElement).blur();
      const mayBeTyping = !shortcut.startsWith("mod+") && event.key !== "F6";
      if (mayBeTyping && (isTyping(event) || isInForm(event))) return;
      const action = registeredActions().find((candidate) => candidate.shortcut === shortcut);
      if (!action) return;
      event.preventDefault();
      if (!event.repeat) void runAction(action);
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
