import { useMutation } from "@tanstack/react-query";
import { Download } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import type { Action } from "../actions/action";
import { asDiagnosis } from "../api/backend";
import type { ActivityFilter, ExportFormat, ExportPart, ExportRange } from "../api/generated";
import { useHub } from "../api/hooks";
import type { Hub } from "../api/hub";
import { CancelOrSubmit, Dialog, openDialog } from "../controls/Dialog";
import { download } from "../controls/download";
import { Segmented } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { reportDone, reportNotes } from "../controls/Toasts";
import { counted } from "../text/quantities";

const FORMATS = [
  ["csv", "CSV"],
  ["jsonl", "JSON Lines"],
] as const;
const NOTES: Record<ExportFormat, string> = {
  csv: "For a spreadsheet, with one row for each call. Arguments or a result that do not fit a cell are cut.",
  jsonl: "For scripts, with one line of JSON for each call. It has all that was recorded.",
};
const MEDIA_TYPES: Record<ExportFormat, string> = { csv: "text/csv", jsonl: "application/jsonl" };

export function exportAction(filter: ActivityFilter, hasCalls: boolean): Action {
  return {
    label: "Export these calls",
    shortLabel: "Export",
    icon: Download,
    applies: hasCalls,
    run: () => openDialog((close) => <ExportDialog filter={filter} onClose={close} />),
  };
}

function ExportDialog({ filter, onClose }: { filter: ActivityFilter; onClose: () => void }) {
  const hub = useHub();
  const [format, setFormat] = useState<ExportFormat>("csv");
  // Closing the dialog cancels an export that is under way.
  const isOpen = useRef(true);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);
  const exporting = useMutation({
    mutationFn: () => exportCalls(hub, filter, format, () => isOpen.current),
    onSuccess: onClose,
  });
  const isFiltered = Object.values(filter).some(Boolean);
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={!exporting.isPending}>
      {exporting.isPending ? "Exporting…" : "Export"}
    </CancelOrSubmit>
  );
  return (
    <Dialog title="Export calls" size="small" onClose={onClose} onSubmit={() => exporting.mutate()} footer={footer}>
      <p className="soft">
        Saves {isFiltered ? "the calls that this list shows" : "all calls"} as a file among your downloads, with their
        arguments and results. Keys and passwords stay masked.
      </p>
      <div className="row">
        <Segmented label="Format" options={FORMATS} value={format} onChange={setFormat} />
      </div>
      <p className="faint">{NOTES[format]}</p>
      {exporting.error && <Problem problem={asDiagnosis(exporting.error)} />}
    </Dialog>
  );
}

async function exportCalls(hub: Hub, filter: ActivityFilter, format: ExportFormat, isWanted: () => boolean) {
  const texts: Blob[] = [];
  let calls = 0;
  let hasGaps = false;
  let range: ExportRange | null = null;
  do {
    const is_first = texts.length === 0;
    const part: ExportPart = await hub.send("export_activity", { filter, format, range, is_first });
    if (!isWanted()) return;
    texts.push(new Blob([part.text]));
    calls += part.calls;
    hasGaps ||= part.gaps.length > 0;
    range = part.rest;
  } while (range !== null);

  await download(hub, `patchbay-activity.${format}`, new Blob(texts, { type: MEDIA_TYPES[format] }));
  reportDone(`Exported ${counted(calls, "call")}`);
  if (hasGaps) reportNotes(["Some calls could not be recorded, so the file lacks them. The list shows where."]);
}
