import { useMutation } from "@tanstack/react-query";
import type { Approval, Decision } from "../api/generated";
import { useHub, useReply } from "../api/hooks";
import type { Hub } from "../api/hub";
import { titleOfClient } from "../clients/title";
import { Button } from "../controls/Button";
import { DialogBoundary } from "../controls/Dialog";
import { Problem, Warning } from "../controls/Problem";
import { reportDone, reportFailure } from "../controls/Toasts";
import { indentJson } from "../json/exact";
import { WaitingCard } from "../questions/WaitingCard";
import { field, readEntry } from "../settings/entry";
import { LongText } from "../text/LongText";
import { useNow } from "../text/time";
import { escapeInvisible } from "../text/untrusted";

/** The time left is shown once it is under this many seconds. */
const COUNTDOWN_S = 600;

/** Asks the user to allow or deny each waiting call of a tool under `ask_tools`, oldest first. */
export function Approvals() {
  const hub = useHub();
  const [approval, ...waiting] = useReply("list_approvals", {}).data ?? [];
  if (!approval) return null;
  const deny = () => hub.send("decide", { id: approval.id, decision: "deny" }).catch(reportFailure);
  return (
    <DialogBoundary key={approval.id} onClose={deny}>
      <ApprovalCard approval={approval} waiting={waiting.length} />
    </DialogBoundary>
  );
}

function ApprovalCard({ approval, waiting }: { approval: Approval; waiting: number }) {
  const hub = useHub();
  const deciding = useMutation({ mutationFn: (decision: Decision) => sendDecision(hub, approval, decision) });
  const now = useNow(1000);
  const seconds = Math.max(0, Math.ceil((approval.expires_ms - now) / 1000));
  const isDecided = deciding.isPending || deciding.isSuccess;
  const decide = (decision: Decision) => () => {
    if (!isDecided) deciding.mutate(decision);
  };
  const buttons = (
    <>
      <Button disabled={isDecided} onClick={decide("deny")}>
        Deny
      </Button>
      <Button disabled={isDecided} onClick={decide("always")}>
        Allow always
      </Button>
      <Button disabled={isDecided} onClick={decide("once")} tone="primary">
        Allow once
      </Button>
    </>
  );
  return (
    <WaitingCard title="Allow this call?" waiting={waiting} onEscape={decide("deny")} buttons={buttons}>
      <p className="wrap dialog-message">
        <strong>{escapeInvisible(titleOfClient(approval.client))}</strong> wants to call{" "}
        <strong>{escapeInvisible(approval.tool)}</strong> of <strong>{escapeInvisible(approval.server)}</strong> with
        these arguments:
      </p>
      {approval.arguments_cut && <Warning>The arguments are too long to show whole. This is their start.</Warning>}
      <div className="well">
        <LongText text={escapeInvisible(indentJson(approval.arguments))} json />
      </div>
      <p className="faint">“Allow always” stops asking about this tool for every client.</p>
      {seconds < COUNTDOWN_S && <p className="faint">If you do not answer within {seconds} s, the call is denied.</p>}
      {deciding.error && <Problem problem={deciding.error} />}
    </WaitingCard>
  );
}

/** "Allow always" edits the server's settings, so it can be undone. */
async function sendDecision(hub: Hub, { id, server: name, tool }: Approval, decision: Decision): Promise<void> {
  const entryBefore = decision === "always" ? await hub.send("get_entry", { name }) : undefined;
  await hub.send("decide", { id, decision });
  if (entryBefore === undefined) return;
  const set = { ask_tools: field(readEntry(entryBefore), "ask_tools") ?? null };
  reportDone(`From its next call on, \`${tool}\` no longer asks first, for any client`, () =>
    hub.send("change_server", { name, set }),
  );
}
