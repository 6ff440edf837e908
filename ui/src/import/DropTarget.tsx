import { Import } from "lucide-react";
import { useEffect, useState } from "react";
import { isDialogOpen } from "../controls/Dialog";
import { Empty } from "../controls/layout";
import { reportFailure } from "../controls/Toasts";
import { openImport } from "./ImportDialog";
import { takeLoosePaste } from "./paste";
import { readSource } from "./source";

/** Opens the import preview for a file dropped on the window, or text pasted outside any field. */
export function DropTarget() {
  const [hovering, setHovering] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = <K extends keyof WindowEventMap>(type: K, listener: (event: WindowEventMap[K]) => void) =>
      addEventListener(type, listener, { signal: listening.signal });
    on("dragover", (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      // Otherwise the webview would navigate to the file.
      event.preventDefault();
      setHovering(!isDialogOpen());
    });
    on("dragleave", (event) => {
      const hasLeftWindow = event.relatedTarget === null;
      if (hasLeftWindow) setHovering(false);
    });
    on("drop", (event) => {
      setHovering(false);
      const files = [...(event.dataTransfer?.files ?? [])];
      if (files.length === 0) return;
      event.preventDefault();
      if (!isDialogOpen()) readSource(files).then(openImport, reportFailure);
    });
    on("paste", (event) => {
      const text = takeLoosePaste(event);
      if (text) openImport({ text, path: null });
    });
    return () => listening.abort();
  }, []);
  if (!hovering) return null;
  return (
    <div className="drop-target">
      <Empty icon={Import} title="Drop to import" note="You will see its servers before anything is saved." />
    </div>
  );
}
