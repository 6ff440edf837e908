import { ArrowLeft } from "lucide-react";
import { useEffect, useEffectEvent, useRef, useState } from "react";
import { useHub, useReply } from "../api/hooks";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Select, Setting, Switch } from "../controls/inputs";
import { PageBody, PageHeader, Section } from "../controls/layout";
import { Warning } from "../controls/Problem";
import { reportFailure, reportNotes } from "../controls/Toasts";
import { escapeControls } from "../text/untrusted";
import { assignProfile, NO_PROFILE_OPTION, removeClient } from "./access";
import { type Client, SEARCH_MODE_NOTE, usesPatchbay } from "./client";
import { FileRow, WHAT_LINKING_DOES } from "./ClientList";
import { COMBINE_LABEL, COMBINE_NOTE, openLink } from "./LinkDialog";
import { openProfile } from "./ProfileDialog";
import { ToolList } from "./ToolList";

/** One client: its files, what it may see, and its exact tool list. */
export function ClientPage({ client }: { client: Client }) {
  const hub = useHub();
  return (
    <>
      <PageHeader
        title={client.title}
        note={
          client.name !== client.title && (
            <span className="clip">
              Commands and files call it <code>{client.name}</code>
            </span>
          )
        }
      >
        {client.isRemovable && (
          <Button tone="quiet" onClick={() => removeClient(hub, client)}>
            Remove
          </Button>
        )}
        <Button tone="quiet" icon={ArrowLeft} onClick={() => navigate("clients")}>
          All clients
        </Button>
      </PageHeader>
      <PageBody narrow>
        {usesPatchbay(client) ? <Files client={client} /> : <NotLinked client={client} />}
        <Access client={client} />
        {usesPatchbay(client) && <ToolList client={client.name} />}
      </PageBody>
    </>
  );
}

function Files({ client }: { client: Client }) {
  if (client.files.length === 0) return null;
  return (
    <ul className="card">
      {client.files.map((found) => (
        <FileRow key={found.file} found={found} />
      ))}
    </ul>
  );
}

function NotLinked({ client }: { client: Client }) {
  const own = [...new Set(client.files.flatMap((found) => found.own))];
  const servers = escapeControls(new Intl.ListFormat("en").format(own));
  const state =
    own.length > 0
      ? `It runs ${servers} by itself, so Patchbay neither sees nor limits its calls.`
      : "It has no servers yet. Link it to give it yours.";
  return (
    <Section title={`${client.title} is not linked`} note={state}>
      <Files client={client} />
      <p className="faint">{WHAT_LINKING_DOES}</p>
    </Section>
  );
}

function Access({ client }: { client: Client }) {
  const hub = useHub();
  const { name, rights, merged, files } = client;
  const setSearch = (search: boolean) => hub.send("set_search", { client: name, search }).catch(reportFailure);
  const linkedOneByOne = merged ? undefined : files.find(({ given }) => given.length > 0);
  const heading = usesPatchbay(client)
    ? { title: "What it may use", note: "The client needs no restart after a change." }
    : { title: "Once it is linked", note: "You can choose these now. Until then they do nothing." };
  return (
    <Section {...heading}>
      <BeyondProfile client={client} />
      <div className="card">
        <ProfileSetting key={rights.profile} client={client} />
        <Setting label="Search mode" note={SEARCH_MODE_NOTE}>
          {(id) => <Switch id={id} value={rights.search} onChange={setSearch} />}
        </Setting>
        {linkedOneByOne && (
          <Setting label={COMBINE_LABEL} note={COMBINE_NOTE}>
            {() => (
              <Button onClick={() => openLink([linkedOneByOne], { action: "link", merged: true })}>Preview</Button>
            )}
          </Setting>
        )}
      </div>
      {rights.search && (
        <Warning>
          {linkedOneByOne ? (
            `Search mode does nothing for servers that are linked one by one. It needs “${COMBINE_LABEL}”.`
          ) : (
            <>
              Every call is now a <code>call_tool</code>, so approving that one tool in the client approves them all.
              What a profile hides stays hidden.
            </>
          )}
        </Warning>
      )}
    </Section>
  );
}

/** Says what the client runs without Patchbay, since no setting here limits that. */
function BeyondProfile({ client }: { client: Client }) {
  const hasUnlinked = client.files.some(({ unlinked }) => unlinked.length > 0);
  if (client.rights.profile === null || !hasUnlinked || !usesPatchbay(client)) return null;
  return <Warning>The profile does not limit the servers that are not linked.</Warning>;
}

/** A choice by mouse applies at once. One by keyboard waits for Apply, because each arrow key changes a closed list. */
function ProfileSetting({ client }: { client: Client }) {
  const hub = useHub();
  const profiles = useReply("list_profiles", {}).data ?? [];
  const assigned = client.rights.profile ?? "";
  const [chosen, setChosen] = useState(assigned);
  const isByMouse = useRef(false);
  const isUnapplied = useRef(false);
  const options = [NO_PROFILE_OPTION, ...profiles.map(({ name }) => [name, name] as const)];
  const apply = (profile: string) => {
    isUnapplied.current = false;
    assignProfile(hub, client, profile || null).catch(reportFailure);
  };
  const choose = (profile: string) => {
    setChosen(profile);
    isUnapplied.current = profile !== assigned;
    if (isByMouse.current) apply(profile);
  };
  const warnIfUnapplied = useEffectEvent(() => {
    if (isUnapplied.current)
      reportNotes([`The profile of \`${client.title}\` is as it was, since you did not press Apply`]);
  });
  useEffect(() => () => warnIfUnapplied(), []);

  const note = chosen === assigned ? "The client cannot see or call what its profile leaves out." : "Not applied yet.";
  return (
    <Setting label="Profile" note={note}>
      {(id) => (
        <div className="row">
          <Select
            id={id}
            options={options}
            value={chosen}
            onChange={choose}
            onPointerDown={() => (isByMouse.current = true)}
            onKeyDown={() => (isByMouse.current = false)}
          />
          {chosen !== assigned && (
            <Button tone="primary" onClick={() => apply(chosen)}>
              Apply
            </Button>
          )}
          {chosen === assigned && assigned !== "" && <Button onClick={() => openProfile(assigned)}>Edit</Button>}
        </div>
      )}
    </Setting>
  );
}
