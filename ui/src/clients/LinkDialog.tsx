import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { FoundClient, LinkChange, LinkPreview } from "../api/generated";
import { replyQuery, useHub, useSend } from "../api/hooks";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Checkbox, Setting, Switch } from "../controls/inputs";
import { Badge } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { reportDone, reportNotes } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { Difference, textsOfUnifiedDiff } from "../editor/Difference";
import { offerToLock } from "../packages/allServers";
import { Sentence } from "../text/Sentence";
import { escapeControls } from "../text/untrusted";
import { Snippet } from "./Snippet";

export const COMBINE_LABEL = "Combine into one server";
export const COMBINE_NOTE =
  "The client then lists a single server, named patchbay, with the tools of all its servers. " +
  "You can then give it another server without restarting it.";

type Undo = (found: FoundClient) => Promise<unknown>;

/** Previews and changes the files one at a time, because each link builds on the servers that the last one saved. */
export function openLink(files: FoundClient[], change: LinkChange = { action: "link", merged: false }, undo?: Undo) {
  openDialog((close) => <Steps files={files} change={change} undo={undo} onClose={close} />);
}

/** The words of a change's title and button. */
function describeChange(client: string, change: LinkChange): string {
  switch (change.action) {
    case "link":
      return `Link ${client}`;
    case "unlink":
      return `Unlink ${client}`;
    case "give":
      return `Add ${change.server} to ${client}`;
    case "take":
      return `Remove ${change.server} from ${client}`;
  }
}

export function describeDone(client: string, change: LinkChange, { difference }: LinkPreview): string {
  const restart = difference ? " Restart it to see the change." : "";
  switch (change.action) {
    case "link":
      return `${client} is linked.${restart}`;
    case "unlink":
      return `${client} is unlinked.${restart}`;
    case "give":
      return `${client} has \`${change.server}\`.${restart}`;
    case "take":
      return `${client} no longer has \`${change.server}\`.${restart}`;
  }
}

type StepsProps = { files: FoundClient[]; change: LinkChange; undo?: Undo; onClose: () => void };

function Steps({ files, change, ...rest }: StepsProps) {
  const [index, setIndex] = useState(0);
  const found = files[index];
  if (!found) return null;
  const position = files.length > 1 ? ` (${index + 1} of ${files.length})` : "";
  const next = () => {
    if (index + 1 < files.length) setIndex(index + 1);
    else rest.onClose();
  };
  return (
    <Step
      key={index}
      found={found}
      initial={change}
      position={position}
      isFirst={index === 0}
      onNext={next}
      {...rest}
    />
  );
}

type StepProps = {
  found: FoundClient;
  initial: LinkChange;
  /** Such as " (2 of 3)". It is empty if there is only one file. */
  position: string;
  isFirst: boolean;
  undo?: Undo;
  onNext: () => void;
  onClose: () => void;
};

/** The dialog for one file: a preview of the change, and the button that makes it. */
function Step({ found, initial, position, isFirst, undo, onNext, onClose }: StepProps) {
  const { client, title, file, editable } = found;
  const [change, setChange] = useState(initial);
  const request = { client, file, change };
  const planned = useQuery({
    ...replyQuery(useHub(), "change_link", { ...request, dry_run: true, basis: null }),
    gcTime: 0,
    // A tick asks for a new preview. The old preview stays meanwhile, so that the tick keeps its place and focus.
    placeholderData: keepPreviousData,
  });
  const applying = useSend("change_link");
  const preview = planned.isFetching || planned.error ? undefined : planned.data;
  const included = change.action === "link" ? (change.include ?? []) : [];
  const include = (entry: string, on: boolean) => {
    const others = included.filter((name) => name !== entry);
    if (change.action === "link") setChange({ ...change, include: on ? [...others, entry] : others });
  };
  const problem = applying.error ?? planned.error;
  const label = describeChange(title, change);
  // The next file's button, or that of a new preview, takes the place of the one that was just pressed.
  const hasSettled = useHasSettled(planned.data?.basis ?? "");
  const hasBeenRead = hasSettled || (isFirst && applying.isIdle);
  const linksNothing = change.action === "link" && preview !== undefined && leavesEverything(preview);

  const onSuccess = (done: LinkPreview) => {
    if (editable) reportDone(describeDone(title, change, done), undo && (() => undo(found)));
    const needSignIn = done.adopted.filter(({ needs_sign_in }) => needs_sign_in);
    reportNotes(needSignIn.map(({ server }) => `\`${server}\` works once you have signed in on its page.`));
    if (change.action === "link") offerToLock();
    onNext();
  };
  // The hub refuses if the file has changed since the preview that `basis` stands for. A new preview is then shown.
  const onError = () => planned.refetch();
  const submit = () => {
    if (preview) applying.mutate({ ...request, dry_run: false, basis: preview.basis }, { onSuccess, onError });
  };
  const footer = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      {position && <Button onClick={onNext}>Skip</Button>}
      <Button type="submit" tone="primary" disabled={!preview || linksNothing || !hasBeenRead || applying.isPending}>
        <span className="clip">{editable ? label : "Save, and I will edit the file"}</span>
      </Button>
    </>
  );
  return (
    <Dialog title={`${label}${position}`} size="large" onClose={onClose} onSubmit={submit} footer={footer}>
      <p className="mono faint wrap">{file}</p>
      {change.action === "link" && (
        <LinkChoices
          client={title}
          change={change}
          hidden={planned.data?.hidden_by_profile ?? []}
          onChange={setChange}
        />
      )}
      {problem && <Problem problem={problem} />}
      {planned.isFetching && !planned.data && <p className="faint">Reading the file…</p>}
      {planned.data && !planned.error && (
        <Plan preview={planned.data} explanation={explain(title, change)} included={included} onInclude={include} />
      )}
    </Dialog>
  );
}

type LinkChoicesProps = {
  client: string;
  change: Extract<LinkChange, { action: "link" }>;
  /** The servers to be linked that the client's profile hides. */
  hidden: string[];
  onChange: (change: LinkChange) => void;
};

function LinkChoices({ client, change, hidden, onChange }: LinkChoicesProps) {
  const servers = escapeControls(new Intl.ListFormat("en").format(hidden));
  return (
    <div className="card">
      <Setting label={COMBINE_LABEL} note={COMBINE_NOTE}>
        {(id) => <Switch id={id} value={change.merged} onChange={(merged) => onChange({ ...change, merged })} />}
      </Setting>
      {hidden.length > 0 && (
        <Setting
          label={`Keep ${servers} hidden from ${client}`}
          note={`The profile of ${client} leaves out ${servers}. With this off, linking adds what is left out, so that ${client} loses no tools.`}
        >
          {(id) => (
            <Switch id={id} value={!!change.keep_hidden} onChange={(on) => onChange({ ...change, keep_hidden: on })} />
          )}
        </Setting>
      )}
    </div>
  );
}

function leavesEverything({ kept, adopted, difference, paste }: LinkPreview): boolean {
  return kept.length > 0 && adopted.length === 0 && !difference && !paste;
}

function explain(client: string, change: LinkChange): string {
  switch (change.action) {
    case "link":
      if (change.merged) {
        return `${client} will reach these servers through Patchbay, combined into one. Unlink puts the file back.`;
      }
      return (
        `${client} will reach these servers through Patchbay, under the same names. ` +
        "Unlink puts them back into the file, with any changes that you make to their settings."
      );
    case "unlink":
      return (
        `${client} will run its servers without Patchbay again, so no profile hides a tool and no call asks first. ` +
        "It loses the servers that you added to it in Patchbay, and gets back those that you removed from it there. No server is deleted from Patchbay."
      );
    case "give":
      return `${client} will reach this server through Patchbay.`;
    case "take":
      return `If you give it to ${client} again, it comes back with the name and the settings that it has now.`;
  }
}

type PlanProps = {
  preview: LinkPreview;
  explanation: string;
  /** The entries that the user wants linked although something is lost. */
  included: string[];
  onInclude: (entry: string, on: boolean) => void;
};

/** Which entries get linked (`adopted`) and which stay as they are (`kept`), beside the change to the file. */
function Plan({ preview, explanation, included, onInclude }: PlanProps) {
  const { adopted, kept, notes } = preview;
  const includable = kept.filter(({ can_include }) => can_include).map(({ name }) => name);
  const offered = [...new Set([...includable, ...included])].sort();
  return (
    <div className="link-plan">
      <div className="stack tight">
        <p className="soft">{explanation}</p>
        {notes.map((note, index) => (
          <p key={index}>
            <Sentence text={`${note}.`} />
          </p>
        ))}
        {adopted.map((adoption, index) => (
          <LinkedEntry key={index} adoption={adoption} />
        ))}
        {kept.map(({ name, reason }, index) => (
          <Warning key={index}>
            <Sentence text={`\`${name}\` stays as it is: ${reason}`} />
          </Warning>
        ))}
        {offered.map((name) => (
          <Checkbox key={name} value={included.includes(name)} onChange={(on) => onInclude(name, on)}>
            <span className="clip">Link {escapeControls(name)} anyway</span>
          </Checkbox>
        ))}
      </div>
      <FileChange preview={preview} />
    </div>
  );
}

/** An entry of the client's file, and the server that Patchbay saves for it. */
function LinkedEntry({ adoption }: { adoption: LinkPreview["adopted"][number] }) {
  const { entry, server, target, is_new, per_project, secrets, warnings } = adoption;
  const status = is_new ? "new" : "already saved";
  return (
    <div className="import-server">
      <div className="row">
        <strong className="clip grow">{escapeControls(entry)}</strong>
        <Badge>{server === entry ? status : `${status} as ${escapeControls(server)}`}</Badge>
      </div>
      <pre className="soft">{escapeControls(target)}</pre>
      {per_project && <p className="soft">As before, it runs once for each project that is open in the client.</p>}
      {secrets.length > 0 && (
        <p className="soft">
          Moves out of the file, to your stored keys: <code>{secrets.join(", ")}</code>
        </p>
      )}
      {warnings.map((warning, index) => (
        <p key={index} className="warn">
          <Sentence text={warning} />
        </p>
      ))}
    </div>
  );
}

function FileChange({ preview: { difference, paste } }: { preview: LinkPreview }) {
  if (difference) {
    return (
      <Difference label="Difference" titles={["The file now", "Afterwards"]} {...textsOfUnifiedDiff(difference)} />
    );
  }
  if (!paste) return <p className="well faint">Patchbay changes nothing in the file.</p>;
  return (
    <div className="stack tight">
      <p className="soft">Patchbay does not edit YAML. Put these lines into the file:</p>
      <Snippet label="Copy the lines" text={paste} />
    </div>
  );
}
