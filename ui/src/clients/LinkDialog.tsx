import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { FoundClient, LinkChange, LinkPreview } from "../api/generated";
import { replyQuery, useHub, useSend } from "../api/hooks";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Checkbox } from "../controls/inputs";
import { Badge } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { UnifiedDifference } from "../text/Difference";
import { Sentence } from "../text/Sentence";
import { visible } from "../text/untrusted";
import { Snippet } from "./Snippet";

const VERBS = { link: "Link", unlink: "Unlink", give: "Change", take: "Change" };

/** Shows each file's difference and makes the change, one after the other: what one link saves, the next builds on. */
export function openLink(files: FoundClient[], change: LinkChange = { action: "link", merged: false }): void {
  openDialog((close) => <Steps files={files} change={change} onClose={close} />);
}

function Steps({ files, change, onClose }: { files: FoundClient[]; change: LinkChange; onClose: () => void }) {
  const [at, setAt] = useState(0);
  const found = files[at];
  if (!found) return null;
  const place = files.length > 1 ? ` (${at + 1} of ${files.length})` : "";
  const next = () => (at + 1 < files.length ? setAt(at + 1) : onClose());
  return <Step key={at} found={found} initial={change} place={place} onNext={next} onClose={onClose} />;
}

type StepProps = { found: FoundClient; initial: LinkChange; place: string; onNext: () => void; onClose: () => void };

function Step({ found: { client, title, file, editable }, initial, place, onNext, onClose }: StepProps) {
  const [change, setChange] = useState(initial);
  const request = { client, file, change };
  const planned = useQuery({
    ...replyQuery(useHub(), "change_link", { ...request, dry_run: true, basis: null }),
    gcTime: 0,
    // A tick asks for a new preview. The old one stays meanwhile, so that the tick keeps its place and its focus.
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
  const verb = VERBS[change.action];

  const onSuccess = () => {
    if (editable && preview?.difference)
      reportDone(`${title} is ${verb.toLowerCase().replace(/e?$/, "ed")}. Restart it to see the change.`);
    onNext();
  };
  const onError = () => planned.refetch();
  const submit = () =>
    preview && applying.mutate({ ...request, dry_run: false, basis: preview.basis }, { onSuccess, onError });
  const footer = (
    <>
      {change.action === "link" && (
        <Checkbox value={change.merged} onChange={(merged) => setChange({ ...change, merged })}>
          One entry for all its servers
        </Checkbox>
      )}
      <span className="grow" />
      <Button onClick={onClose}>Cancel</Button>
      {place && <Button onClick={onNext}>Skip</Button>}
      <Button type="submit" tone="primary" disabled={!preview || applying.isPending}>
        {editable ? `${verb} ${title}` : "Save, and I will edit the file"}
      </Button>
    </>
  );
  return (
    <Dialog title={`${verb} ${title}${place}`} size="large" onClose={onClose} onSubmit={submit} footer={footer}>
      <p className="mono faint wrap">{file}</p>
      {problem && <Problem problem={problem} />}
      {planned.isFetching && !planned.data && <p className="faint">Reading the file…</p>}
      {planned.data && !planned.error && (
        <Plan preview={planned.data} action={change.action} included={included} onInclude={include} />
      )}
    </Dialog>
  );
}

type PlanProps = {
  preview: LinkPreview;
  action: LinkChange["action"];
  /** The entries that the user wants linked although something is lost. */
  included: string[];
  onInclude: (entry: string, on: boolean) => void;
};

function Plan({ preview, action, included, onInclude }: PlanProps) {
  const { adopted, kept, notes, paste, difference } = preview;
  const includable = kept.filter(({ can_include }) => can_include).map(({ name }) => name);
  const offered = [...new Set([...includable, ...included])].sort();
  return (
    <div className="link-plan">
      <div className="stack tight">
        {adopted.map(({ entry, server, target, is_new, per_project, secrets, warnings }, index) => (
          <div key={index} className="import-server">
            <div className="row">
              <strong className="clip grow">{visible(entry)}</strong>
              {per_project && <Badge>one per project</Badge>}
              <Badge>{`${is_new ? "new" : "saved"}${server === entry ? "" : ` as ${visible(server)}`}`}</Badge>
            </div>
            <pre className="soft">{visible(target)}</pre>
            {secrets.length > 0 && (
              <p className="soft">
                Moves to the secret store: <code>{secrets.join(", ")}</code>
              </p>
            )}
            {warnings.map((warning, index) => (
              <p key={index} className="warn">
                <Sentence text={warning} />
              </p>
            ))}
          </div>
        ))}
        {kept.map(({ name, reason }, index) => (
          <Warning key={index}>
            <Sentence text={`\`${name}\` stays as it is: ${reason}`} />
          </Warning>
        ))}
        {offered.map((name) => (
          <Checkbox key={name} value={included.includes(name)} onChange={(on) => onInclude(name, on)}>
            <span className="clip">Link {visible(name)} anyway</span>
          </Checkbox>
        ))}
        {notes.map((note, index) => (
          <p key={index} className="soft">
            <Sentence text={`${note}.`} />
          </p>
        ))}
        {action === "link" && difference && <p className="faint">A backup is kept, and Unlink puts the file back.</p>}
        {action === "unlink" && <p className="faint">The servers stay saved in Patchbay.</p>}
      </div>
      {difference ? (
        <UnifiedDifference label="Difference" text={difference} />
      ) : paste ? (
        <div className="stack tight">
          <p className="soft">Patchbay does not edit YAML. Put these lines into the file:</p>
          <Snippet label="Copy the lines" text={paste} />
        </div>
      ) : (
        <p className="well faint">Patchbay changes nothing in the file.</p>
      )}
    </div>
  );
}
