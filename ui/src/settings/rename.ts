import { Pencil } from "lucide-react";
import { type RefObject, useEffect } from "react";
import type { Action } from "../actions/action";
import type { ServerStatus } from "../api/generated";
import { Store, useStore } from "../api/store";
import { navigate } from "../app/route";

/** The server whose Name field is to take the focus as soon as its settings are shown. */
const serverToRename = new Store<string | null>(null);

export function renameAction({ name, temporary }: ServerStatus): Action {
  const run = () => {
    navigate("servers", name, "settings");
    serverToRename.set(name);
  };
  return { label: `Rename ${name}`, icon: Pencil, applies: !temporary, run };
}

/** Selects the text of the Name field when `renameAction` asks for that. */
export function useRenameRequest(server: string | null, field: RefObject<HTMLInputElement | null>): void {
  const isAsked = useStore(serverToRename) === server && server !== null;
  useEffect(() => {
    if (!isAsked) return;
    serverToRename.set(null);
    field.current?.focus();
    field.current?.select();
  }, [isAsked, field]);
}
