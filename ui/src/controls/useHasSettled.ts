import { useEffect, useState } from "react";

/** Longer than an impatient second click or key press takes. */
export const SETTLE_MS = 700;

/**
 * Whether `subject` has been on screen for long enough to be read. Keep a button disabled until then if it appears
 * unasked, or in the place of the button that was just pressed.
 */
export function useHasSettled(subject: string | number): boolean {
  const [settled, setSettled] = useState<string | number>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(subject), SETTLE_MS);
    return () => {
      clearTimeout(timer);
      setSettled(undefined);
    };
  }, [subject]);
  return settled === subject;
}
