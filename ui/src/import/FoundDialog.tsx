import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Choice, ImportReport } from "../api/generated";
import { replyQuery, useHub, useSend, useServers } from "../api/hooks";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { counted } from "../text/quantities";
import { ImportPreview } from "./ImportPreview";
import { planImport, withChoice } from "./plan";
import "./import.css";

/** Offers the servers of the clients on this computer, and leaves their files as they are. */
export function openFound(): void {
  openDialog((close) => <FoundDialog onClose={close} />);
}

function FoundDialog({ onClose }: { onClose: () => void }) {
  const [choices, setChoices] = useState<ReadonlyMap<string, Choice>>(new Map());
  const [native, setNative] = useState(false);
  const preview = useQuery({
    ...replyQuery(useHub(), "import_found", { dry_run: true, choices: {}, native }),
    placeholderData: keepPreviousData,
    refetchOnMount: "always",
  });
  const importing = useSend("import_found");
  const saved = useServers().map(({ name }) => name);
  const { count, taken } = planImport(preview.data?.servers ?? [], choices, saved);
  const problem = importing.error ?? preview.error;
  const ready = count > 0 && taken.length === 0 && !preview.isFetching && !importing.isPending;

  const onSuccess = ({ servers }: ImportReport) => {
    onClose();
    reportDone(`Imported ${counted(servers.filter((server) => server.saved).length, "server")}`);
  };
  const submit = () =>
    importing.mutate({ dry_run: false, choices: Object.fromEntries(choices), native }, { onSuccess });
  const footer = (
    <>
      <span className="faint grow">Nothing is run, and no client's file is changed.</span>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" tone="primary" disabled={!ready}>
        {count > 0 ? `Import ${counted(count, "server")}` : "Import"}
      </Button>
    </>
  );
  return (
    <Dialog title="Servers in your clients" onClose={onClose} onSubmit={submit} footer={footer}>
      {problem && <Problem problem={problem} />}
      {preview.data && (
        <section className="stack tight" aria-label="Preview">
          <ImportPreview
            report={preview.data}
            choices={choices}
            taken={taken}
            onChoose={(name, choice) => setChoices(withChoice(choices, name, choice))}
            native={native}
            onNative={setNative}
          />
        </section>
      )}
    </Dialog>
  );
}
