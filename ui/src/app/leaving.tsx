import { useEffect } from "react";
import type { Leaving } from "../api/backend";
import { useHub } from "../api/hooks";
import type { Hub } from "../api/hub";
import { useStore } from "../api/store";
import { titleOfClient } from "../clients/title";
import { confirm } from "../controls/Dialog";
import { reportFailure } from "../controls/Toasts";
import { unsavedWork } from "../controls/unsavedWork";

/** While there is unsaved work, asks before the page reloads, the window closes or the app quits. */
export function useQuestionBeforeLeaving(): void {
  const hub = useHub();
  const hasUnsavedWork = useStore(unsavedWork).length > 0;
  useEffect(() => {
    const { desktop } = hub.backend;
    if (!hasUnsavedWork) {
      desktop?.askBeforeLeaving(null).catch(reportFailure);
      return;
    }

    let isAsking = false;
    const ask = async (leaving: Leaving) => {
      if (isAsking) return;
      isAsking = true;
      await (leaving === "quit" ? quit(hub) : closeWindow(hub)).catch(reportFailure);
      isAsking = false;
    };
    desktop?.askBeforeLeaving((leaving) => void ask(leaving)).catch(reportFailure);

    const askBeforeUnload = (event: BeforeUnloadEvent) => event.preventDefault();
    addEventListener("beforeunload", askBeforeUnload);
    return () => removeEventListener("beforeunload", askBeforeUnload);
  }, [hub, hasUnsavedWork]);
}

async function closeWindow(hub: Hub): Promise<void> {
  const question = { title: "Close the window?", body: <UnsavedWork />, verb: "Discard and close" };
  if (await confirm({ ...question, refusal: "Keep editing" })) await hub.backend.desktop?.closeWindow();
}

/** Quits the app, after asking if that would interrupt a client or drop unsaved work. */
export async function quit(hub: Hub): Promise<void> {
  const clients = await dependentClients(hub).catch(() => []);
  if (clients.length > 0 || unsavedWork.get().length > 0) {
    const body = (
      <div className="stack tight">
        {clients.length > 0 && <p>The servers stop, which interrupts {new Intl.ListFormat("en").format(clients)}.</p>}
        <UnsavedWork />
      </div>
    );
    const isConfirmed = await confirm({ title: "Quit Patchbay?", body, verb: "Quit" });
    if (!isConfirmed) return;
  }
  await hub.backend.desktop?.quit();
}

function UnsavedWork() {
  const descriptions = useStore(unsavedWork);
  if (descriptions.length === 0) return null;
  return (
    <div className="stack tight">
      <p>This is not saved, and would be lost:</p>
      <ul>
        {descriptions.map((description, index) => (
          <li key={index}>
            <strong>{description}</strong>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** The clients that quitting would disconnect. */
async function dependentClients(hub: Hub): Promise<string[]> {
  const { kind } = await hub.send("hub_info", {});
  // `patchbay serve` outlives the app.
  if (kind === "serve") return [];
  const { sessions } = await hub.send("list_clients", {});
  return [...new Set(sessions.map(({ client }) => titleOfClient(client)))];
}
