import { Package } from "lucide-react";
import { useState } from "react";
import { type Action, applies } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { PackageStatus, ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { Button } from "../controls/Button";
import { Setting, TextInput } from "../controls/inputs";
import { Empty, PageBody, Section } from "../controls/layout";
import { reportFailure } from "../controls/Toasts";
import type { TabProps } from "../servers/tabProps";
import { formatDate } from "../text/quantities";
import { Sentence } from "../text/Sentence";
import { Age } from "../text/time";
import { escapeControls } from "../text/untrusted";
import { GOING_BACK_WARNING, packageActions, revivalAction } from "./actions";
import { tryInstall, tryUpdate, useJob } from "./jobs";
import { JobView } from "./JobView";
import { ScriptsQuestion } from "./ScriptsQuestion";
import "./packages.css";

/** Which version of its package a server runs, and the ways to change that. */
export function VersionTab({ server }: TabProps) {
  const hub = useHub();
  const job = useJob(server.name);
  const status = server.package;
  if (!status?.name) {
    const reason = status?.unlockable ?? "it is not started by npx, uvx or their like";
    const note = <Sentence text={`That is because ${reason}. It runs as its settings say.`} />;
    return <Empty icon={Package} title="This server cannot be locked" note={note} />;
  }
  const isBusy = job?.state === "running";
  const allowScripts = (packages: string[]) =>
    void tryInstall(hub, server.name, { goal: { type: "lock" }, allowScripts: packages });
  return (
    <PageBody narrow>
      <Installed server={server} status={status} isBusy={isBusy} />
      {job && <JobView server={server.name} job={job} />}
      {!job && status.skipped_scripts.length > 0 && (
        <ScriptsQuestion packages={status.skipped_scripts} onAllow={allowScripts} />
      )}
      {!job && <OtherVersions server={server.name} canGoBack={status.can_go_back} />}
    </PageBody>
  );
}

function Installed({ server, status, isBusy }: { server: ServerStatus; status: PackageStatus; isBusy: boolean }) {
  const actions = packageActions(useHub(), server);
  const { locked, backdated_to_ms, outgrown, previous, latest, checked_ms } = status;
  const button = (action: Action, tone: "primary" | "plain" = "plain") => (
    <ActionButton action={{ ...action, applies: applies(action) && !isBusy }} tone={tone} />
  );

  let lockNote =
    "Its package is looked up again at each start, so a new release of it, or of a package that it needs, can break it. Locking installs it once.";
  if (outgrown)
    lockNote = `It was locked at ${outgrown}, until its command changed. Any data inside its package stays behind until you lock it again. ${lockNote}`;
  if (locked) lockNote = "It starts from Patchbay’s own install, with no network, and changes only when you update it.";
  if (backdated_to_ms !== null) lockNote += ` It was installed as of ${formatDate(backdated_to_ms)}.`;
  const checked = checked_ms !== null && (
    <>
      Checked <Age since={checked_ms} />.
    </>
  );
  return (
    <Section title={escapeControls(status.name ?? "")}>
      <div className="card wrap">
        <Setting label={locked ? `Locked at ${escapeControls(locked)}` : "Not locked"} note={lockNote}>
          {() => (locked ? button(actions.unlock) : button(actions.lock, "primary"))}
        </Setting>
        {locked && (
          <Setting
            label={latest ? `${escapeControls(latest)} is available` : "Updates"}
            note={<>{checked} An update is tried beside the server, and you see what changes before it switches.</>}
          >
            {() => (
              <div className="row">
                {button(actions.check)}
                {button(actions.update, latest ? "primary" : "plain")}
              </div>
            )}
          </Setting>
        )}
        {previous && (
          <Setting label="Previous install" note="It is still on this computer, so going back needs no network.">
            {() => button(actions.rollBack)}
          </Setting>
        )}
      </div>
    </Section>
  );
}

function OtherVersions({ server, canGoBack }: { server: string; canGoBack: boolean }) {
  const hub = useHub();
  const tryVersion = (version: string) => void tryUpdate(hub, server, version).catch(reportFailure);
  const goBackTo = (date: string) => void tryInstall(hub, server, { goal: { type: "as_of", date } });
  return (
    <Section title="Other versions" note={GOING_BACK_WARNING}>
      <div className="card wrap">
        <Setting label="A version" note="Any version, newer or older. You see what changes before it switches.">
          {(id) => <OneFieldForm id={id} placeholder="1.2.3" verb="Try it" onSubmit={tryVersion} />}
        </Setting>
        {canGoBack && (
          <Setting label="As of a day" note="The server and all that it needs, as they were on that day.">
            {(id) => <OneFieldForm id={id} placeholder="2025-08-21" verb="Install" onSubmit={goBackTo} />}
          </Setting>
        )}
        {canGoBack && (
          <Setting
            label="As of its release"
            note="Installs it as it was on the day it came out. Try this if it no longer starts."
          >
            {() => <ActionButton action={revivalAction(hub, server, { type: "release" })} />}
          </Setting>
        )}
      </div>
    </Section>
  );
}

type OneFieldFormProps = { id: string; placeholder: string; verb: string; onSubmit: (text: string) => void };

function OneFieldForm({ id, placeholder, verb, onSubmit }: OneFieldFormProps) {
  const [text, setText] = useState("");
  return (
    <form
      className="row one-field-form"
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit(text.trim());
      }}
    >
      <TextInput id={id} value={text} onChange={setText} placeholder={placeholder} />
      <Button type="submit" disabled={text.trim() === ""}>
        {verb}
      </Button>
    </form>
  );
}
