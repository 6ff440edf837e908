import { Store } from "../api/store";
import { navigate } from "../app/route";

/** The tool, resource or prompt whose form is to take the focus as soon as it is shown. */
export const focusRequest = new Store<{ server: string; id: string } | null>(null);

/** Shows a tool, resource or prompt, with the focus in its form. */
export function openForm(server: string, tab: string, id: string): void {
  navigate("servers", server, tab, id);
  focusRequest.set({ server, id });
}
