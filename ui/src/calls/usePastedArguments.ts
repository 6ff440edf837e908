import { useEffect, useEffectEvent } from "react";
import { useHub } from "../api/hooks";
import type { Hub } from "../api/hub";
import { reportNotes } from "../controls/Toasts";
import { openImport } from "../import/ImportDialog";
import { takeLoosePaste } from "../import/paste";
import { asObject, type Json } from "../json/exact";
import { readArguments } from "./argumentsText";

/** Beside a form, JSON that is pasted outside its fields is meant as its arguments, unless it holds servers. */
export function usePastedArguments(schema: Json, onArguments: (text: string) => void): void {
  const hub = useHub();
  const onPaste = useEffectEvent(async (event: ClipboardEvent) => {
    const text = takeLoosePaste(event);
    if (!text) return;
    const { values } = readArguments(text);
    const properties = asObject(asObject(schema).properties);
    const fitsForm = Object.keys(values ?? {}).some((name) => Object.hasOwn(properties, name));
    if (!fitsForm && (await holdsServers(hub, text))) openImport({ text, path: null });
    else if (values && text.trim()) onArguments(text);
    else reportNotes(["Nothing was pasted. Click a field first, or press I to import servers"]);
  });
  useEffect(() => {
    const listener = (event: ClipboardEvent) => void onPaste(event);
    // The document hears a paste before the window, whose listener would open Import.
    document.addEventListener("paste", listener);
    return () => document.removeEventListener("paste", listener);
  }, []);
}

async function holdsServers(hub: Hub, text: string): Promise<boolean> {
  const request = {
    text,
    path: null,
    from: null,
    dry_run: true,
    reveal: false,
    choices: {},
    allowed: [],
    native: false,
  };
  const preview = await hub.send("import", request).catch(() => undefined);
  return preview !== undefined && preview.servers.length + preview.rejected.length > 0;
}
