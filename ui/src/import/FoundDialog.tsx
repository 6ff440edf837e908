import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { ImportReport } from "../api/generated";
import { replyQuery, useHub, useSend } from "../api/hooks";
import { CancelOrSubmit, Dialog, openDialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { offerToLock } from "../packages/allServers";
import { counted } from "../text/quantities";
import { ImportPreview } from "./ImportPreview";
import { usePlan } from "./plan";
import "./import.css";

/** Offers the servers of the clients on this computer, and leaves their files as they are. */
export function openFound(): void {
  openDialog((close) => <FoundDialog onClose={close} />);
}

function FoundDialog({ onClose }: { onClose: () => void }) {
  // Whether an `mcp-remote` entry is saved as the remote server behind it.
  const [native, setNative] = useState(false);
  const preview = useQuery({
    ...replyQuery(useHub(), "import_found", { dry_run: true, choices: {}, allowed: [], native }),
    placeholderData: keepPreviousData,
    refetchOnMount: "always",
  });
  const importing = useSend("import_found");
  const plan = usePlan(preview.data?.servers, "Copy");
  const problem = importing.error ?? preview.error;
  const ready = plan.canImport && !preview.isFetching && !importing.isPending;

  const onSuccess = ({ servers }: ImportReport) => {
    onClose();
    reportDone(`Copied ${counted(servers.filter((server) => server.saved).length, "server")} into Patchbay`);
    offerToLock();
  };
  const submit = () => importing.mutate({ dry_run: false, ...plan.decisions, native }, { onSuccess });
  const footer = (
    <>
      <span className="faint grow">Nothing is run, and no client is changed.</span>
      <CancelOrSubmit onCancel={onClose} ready={ready}>
        {plan.buttonLabel}
      </CancelOrSubmit>
    </>
  );
  return (
    <Dialog title="Copy servers into Patchbay" onClose={onClose} onSubmit={submit} footer={footer}>
      <p className="soft">
        You can try the copies here. Your clients go on running their servers without Patchbay until you link them.
      </p>
      {problem && <Problem problem={problem} />}
      {preview.isPending && <p className="faint">Reading your clients' config files…</p>}
      {preview.data && (
        <section className="stack tight" aria-label="Preview">
          <ImportPreview report={preview.data} plan={plan} native={native} onNative={setNative} />
        </section>
      )}
    </Dialog>
  );
}
