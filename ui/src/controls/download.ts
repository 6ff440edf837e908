import type { Hub } from "../api/hub";
import { reportDone } from "./Toasts";

/** Saves a file among the user's downloads. A browser shows that by itself, and the window says where the file is. */
export async function download(hub: Hub, name: string, content: Blob): Promise<void> {
  const path = await hub.backend.download(name, content);
  if (path !== null) reportDone(`Saved as \`${path}\``);
}
