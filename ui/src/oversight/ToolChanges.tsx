import { useQuery } from "@tanstack/react-query";
import { FileDiff, TriangleAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { type Action, useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus, ToolChange } from "../api/generated";
import { replyQuery, useHub, useHubEvents, useSend } from "../api/hooks";
import { href } from "../app/route";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Badge } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { useHasSettled } from "../controls/useHasSettled";
import { Difference, textsOfLines } from "../editor/Difference";
import { counted } from "../text/quantities";
import { escapeInvisible } from "../text/untrusted";

/** How many changes the dialog draws at first. A server can change thousands of tools at once. */
const PAGE_SIZE = 25;

export function reviewAction({ name, changed_tools }: ServerStatus): Action {
  return {
    label: `Review the changed tools of ${name}`,
    shortLabel: "Review",
    icon: FileDiff,
    applies: changed_tools > 0,
    run: () => openDialog((close) => <ReviewDialog name={name} onClose={close} />),
  };
}

function summary({ changed_tools, held_tools }: ServerStatus): string {
  const changed = `${counted(changed_tools, "tool")} changed`;
  return held_tools > 0 ? `${changed}; ${held_tools} held back from clients until you approve` : changed;
}

/** The bar on a server's page that says that its tools have changed. */
export function ChangesNotice({ server }: { server: ServerStatus }) {
  const review = reviewAction(server);
  useRegisterActions([review]);
  if (server.changed_tools === 0) return null;
  return (
    <div className="outage row" role="status">
      <TriangleAlert />
      <span className="clip grow">{summary(server)}</span>
      <ActionButton action={review} />
    </div>
  );
}

/** The row for changed tools in the dashboard's list of what needs attention. */
export function ChangesItem({ server }: { server: ServerStatus }) {
  return (
    <li className="attention">
      <FileDiff className="warn" />
      <div>
        <p className="clip">
          <a href={href("servers", server.name)}>{server.name}</a>
          {summary(server)}
        </p>
        <p className="faint clip">The model reads a tool's description, and follows what it says.</p>
      </div>
      <ActionButton action={reviewAction(server)} />
    </li>
  );
}

function ReviewDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const { data, error, refetch } = useQuery({ ...replyQuery(useHub(), "get_tool_changes", { name }), gcTime: 0 });
  const approving = useSend("approve_tools");
  const [limit, setLimit] = useState(PAGE_SIZE);
  // The query is read again after a reconnection. What the user is reading must not be replaced by that, or a change
  // could be approved unseen. The hub refuses to approve an outdated change.
  const [shown, setShown] = useState<ToolChange[]>();
  if (shown === undefined && data !== undefined) setShown(data);
  const [outdated, setOutdated] = useState(false);
  useHubEvents((events) => {
    if (events.some((event) => event.type === "lists_changed" && event.server === name)) setOutdated(true);
  });
  useEffect(() => {
    if (shown?.length === 0) onClose();
  }, [shown, onClose]);
  const readAgain = async () => {
    setShown((await refetch()).data);
    setOutdated(false);
  };
  const approve = (changes: ToolChange[]) =>
    approving.mutate({ name, digests: changes.map(({ digest }) => digest) }, { onSettled: readAgain });
  const changes = shown ?? [];
  const onScreen = changes.slice(0, limit);
  // After an approval the next change moves up, under the pointer, and the user has not read it.
  const hasSettled = useHasSettled(onScreen.map(({ digest }) => digest).join());
  const mayApprove = onScreen.length > 0 && hasSettled && !approving.isPending;
  const whichOnes = onScreen.length < changes.length ? "these" : "all";
  const problem = approving.error ?? error;
  const footer = (
    <>
      <Button onClick={onClose} data-autofocus>
        Not now
      </Button>
      <Button tone="primary" disabled={!mayApprove} onClick={() => approve(onScreen)}>
        {changes.length > 1 ? `Approve ${whichOnes} ${onScreen.length}` : "Approve"}
      </Button>
    </>
  );
  return (
    <Dialog title={`Changed tools of ${name}`} size="large" onClose={onClose} footer={footer}>
      {problem && <Problem problem={problem} />}
      {outdated && !approving.isPending && (
        <Warning>
          Its tools may have changed again.{" "}
          <button type="button" className="link" onClick={readAgain}>
            Show the current changes
          </button>
        </Warning>
      )}
      {onScreen.map((change) => (
        <div key={change.tool} className="stack tight">
          <div className="row">
            <h3 className="clip">{escapeInvisible(change.tool)}</h3>
            <Badge>{change.kind}</Badge>
            {change.held && <Badge tone="warn">held</Badge>}
            <span className="grow" />
            {changes.length > 1 && (
              <Button aria-label={`Approve ${change.tool}`} disabled={!mayApprove} onClick={() => approve([change])}>
                Approve
              </Button>
            )}
          </div>
          <Difference
            label={`The change of ${change.tool}`}
            titles={["Before", "Now"]}
            {...textsOfLines(change.lines)}
          />
        </div>
      ))}
      {changes.length > limit && <Button onClick={() => setLimit(limit + 4 * PAGE_SIZE)}>Show more</Button>}
    </Dialog>
  );
}
