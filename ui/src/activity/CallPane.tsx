import { useQuery } from "@tanstack/react-query";
import { Pencil, RotateCw, SquareTerminal, X } from "lucide-react";
import { useState } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { CallDetail, CallRecord, JsonText } from "../api/generated";
import { replyQuery, useHub, useHubEvents, useServers } from "../api/hooks";
import { cancelAction } from "../calls/calls";
import { IconButton } from "../controls/Button";
import { confirm, openDialog } from "../controls/Dialog";
import { Segmented } from "../controls/inputs";
import { Problem, Warning } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { saveAsTestAction, type ShownCall } from "../tests/saveAsTest";
import { escapeControls } from "../text/untrusted";
import { changesServerNames } from "./activityReader";
import { ComparedCalls, NewCall, RecordedCall } from "./CallViews";
import { EditDialog, replayWarnings } from "./EditDialog";
import { answerOf, type Replay, replay, useReplay } from "./replays";

type View = "recorded" | "new" | "difference";

const VIEWS_WITHOUT_ANSWER = [
  ["recorded", "Recorded"],
  ["new", "New"],
] as const;
const ALL_VIEWS = [...VIEWS_WITHOUT_ANSWER, ["difference", "Difference"]] as const;

/** One recorded call, and what can be done with it. */
export function CallPane({ id, onClose }: { id: number; onClose: () => void }) {
  // The reply says whether the tool is read-only. That can change, so the reply is not cached.
  const { data, error, refetch } = useQuery({ ...replyQuery(useHub(), "get_call", { id }), gcTime: 0 });
  // The call is run again under its server's name, which another server may take.
  useHubEvents((events) => {
    if (events.some(changesServerNames)) void refetch();
  });
  const detail = error?.code === "not_found" ? undefined : data;
  return (
    <>
      <div className="bar row call-bar">
        <h2 className="clip grow">{detail ? escapeControls(detail.call.tool) : `Call ${id}`}</h2>
        <IconButton icon={X} label="Close the call" onClick={onClose} />
      </div>
      {detail && <Details detail={detail} />}
      {!detail && <div className="pane-body">{error && <Problem problem={error} />}</div>}
    </>
  );
}

/** The arguments, the result and the buttons are all of one call: the recorded one, or the one that was made again. */
function Details({ detail }: { detail: CallDetail }) {
  const hub = useHub();
  // `obstacle` says why the call cannot be made again as it was recorded, if it cannot.
  const { call, obstacle, command } = detail;
  const server = useServers().find(({ name }) => name === call.server && !call.built_in);
  const latestReplay = useReplay(call);
  const isRunning = latestReplay?.call.state === "running";
  const hasNewAnswer = latestReplay !== undefined && answerOf(latestReplay) !== null;

  const [chosenView, setView] = useState<View>("recorded");
  let view = chosenView;
  if (!latestReplay) view = "recorded";
  else if (view === "difference" && !hasNewAnswer) view = "new";
  const shownReplay = view === "recorded" ? undefined : latestReplay;

  const run = (args: JsonText) => {
    setView("new");
    replay(hub, call, args);
  };
  // The mask would be sent in place of a secret. "Edit and run" lets the user type the secret in.
  const canSendShownArguments = shownReplay !== undefined || (!obstacle && !call.arguments_masked);
  const runAgain = {
    label: "Run the call again",
    shortLabel: "Run again",
    icon: RotateCw,
    shortcut: "mod+enter",
    applies: server !== undefined && canSendShownArguments && !isRunning,
    run: async () => {
      const body = replayWarnings(detail).map((warning) => <p key={warning}>{warning}</p>);
      if (body.length > 0) {
        const isConfirmed = await confirm({ title: "Run it again?", body, verb: "Run" });
        if (!isConfirmed) return;
      }
      run(shownReplay?.arguments ?? call.arguments ?? "{}");
    },
  };
  const cancel = cancelAction(hub, latestReplay?.call);
  const edit = {
    label: "Edit and run",
    icon: Pencil,
    shortcut: "e",
    applies: server !== undefined && !isRunning,
    run: () => openDialog((close) => <EditDialog detail={detail} replay={shownReplay} onRun={run} onClose={close} />),
  };
  const copy = {
    label: "Copy as a command",
    icon: SquareTerminal,
    // The command has the recorded arguments. An edited call has a row of its own in the list, with its own command.
    applies: command !== null && server !== undefined && (!shownReplay || shownReplay.arguments === call.arguments),
    run: async () => {
      await navigator.clipboard.writeText(command ?? "");
      reportDone("Copied the command that makes this call in a terminal");
    },
  };
  const shownCall = shownReplay ? testOfReplay(call, shownReplay) : testOfRecorded(detail);
  const save = saveAsTestAction(server && shownCall);
  useRegisterActions([runAgain, cancel, edit, copy, save]);

  return (
    <>
      {latestReplay && (
        <div className="bar row">
          <Segmented
            label="Which call"
            options={hasNewAnswer ? ALL_VIEWS : VIEWS_WITHOUT_ANSWER}
            value={view}
            onChange={setView}
          />
        </div>
      )}
      <div className="pane-body stack call-details" tabIndex={0}>
        {!server && !call.built_in && <Warning>Its server has been removed, so the call cannot be run again.</Warning>}
        {!shownReplay && <RecordedCall detail={detail} server={server} />}
        {shownReplay && view === "new" && <NewCall call={call} replay={shownReplay} />}
        {shownReplay && view === "difference" && <ComparedCalls call={call} replay={shownReplay} />}
      </div>
      <div className="pane-foot row call-actions">
        <ActionButton action={copy} show="icon" />
        <ActionButton action={edit} show="icon" />
        <span className="grow" />
        <ActionButton action={save} />
        <ActionButton action={isRunning ? cancel : runAgain} tone={isRunning ? "plain" : "primary"} />
      </div>
    </>
  );
}

function testOfRecorded({ call, obstacle }: CallDetail): ShownCall | undefined {
  if (obstacle || call.arguments === null) return undefined;
  const answer = call.result_cut ? null : call.result;
  return {
    server: call.server,
    tool: call.tool,
    arguments: call.arguments,
    result: call.outcome === "ok" || call.outcome === "error" ? answer : null,
    error: call.outcome === "rejected" ? answer : null,
  };
}

function testOfReplay({ server, tool }: CallRecord, { call, arguments: args }: Replay): ShownCall | undefined {
  if (call.state === "running") return undefined;
  const answer = call.state === "answered" ? call.answer : undefined;
  return { server, tool, arguments: args, result: answer?.result ?? null, error: answer?.error ?? null };
}
