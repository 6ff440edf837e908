import { useEffect } from "react";
import { isDialogOpen } from "../controls/Dialog";
import { offeredActions, perform } from "./action";

const MAC = /Mac/.test(navigator.userAgent);
const KEY_NAMES: Record<string, string> = { mod: MAC ? "⌘" : "Ctrl", shift: MAC ? "⇧" : "Shift", enter: "↵" };

export function shortcutLabel(shortcut: string): string {
  const keys = shortcut.split("+").map((key) => KEY_NAMES[key] ?? key.toUpperCase());
  return keys.join(MAC ? "" : " ");
}

function pressed(event: KeyboardEvent): string {
  // Some layouts need Shift for a digit or a slash, so it counts with letters only.
  const shift = event.shiftKey && /^[a-z]$/i.test(event.key);
  const mod = MAC ? event.metaKey : event.ctrlKey;
  const other = event.altKey || (MAC ? event.ctrlKey : event.metaKey);
  return [other && "other", mod && "mod", shift && "shift", event.key.toLowerCase()].filter(Boolean).join("+");
}

export function isTyping({ target }: Event): boolean {
  return target instanceof Element && target.matches("textarea, select, input:not([type=checkbox])");
}

/** Runs the offered action whose shortcut is pressed. One without `mod` gives way to typing. */
export function useShortcuts(): void {
  useEffect(() => {
    const onKeyDown = (event: KeyboardEvent) => {
      if (event.defaultPrevented || event.isComposing || isDialogOpen()) return;
      const shortcut = pressed(event);
      if (isTyping(event) && !shortcut.startsWith("mod+")) return;
      const action = offeredActions().find((offered) => offered.shortcut === shortcut);
      if (!action) return;
      event.preventDefault();
      if (!event.repeat) void perform(action);
    };
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
}
