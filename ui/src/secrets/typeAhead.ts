/**
 * Waits for `loading`, and also gives what the user has typed meanwhile. Someone who types a key from memory does not
 * wait for its dialog, and could not see in a concealed field that the start is missing.
 */
export async function withTypeAhead<T>(loading: Promise<T>): Promise<{ loaded: T; typed: string }> {
  let typed = "";
  const collect = (event: KeyboardEvent) => {
    // AltGr, which some layouts need for `@`, is reported as Ctrl with Alt.
    const isShortcut = event.metaKey || (event.ctrlKey && !event.altKey);
    if (isShortcut || [...event.key].length > 1) return;
    typed += event.key;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("keydown", collect, { capture: true });
  try {
    const loaded = await loading;
    return { loaded, typed };
  } finally {
    removeEventListener("keydown", collect, { capture: true });
  }
}
