import { Layers, Plus } from "lucide-react";
import { useState } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ProfileInfo } from "../api/generated";
import { useHub, useReply, useSend } from "../api/hooks";
import { Button } from "../controls/Button";
import { CancelOrSubmit, confirm, Dialog, openDialog } from "../controls/Dialog";
import { Setting, TextInput } from "../controls/inputs";
import { Badge, Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { reportDone, reportFailure } from "../controls/Toasts";
import { escapeControls } from "../text/untrusted";
import { openProfile } from "./ProfileDialog";
import { titleOfClient } from "./title";

export const newProfileAction: Action = {
  label: "New profile",
  icon: Plus,
  run: () => openDialog((close) => <NewProfile onClose={close} />),
};

/** The list of profiles on the Clients page. Each opens a dialog with a tick for each server and tool. */
export function Profiles() {
  const { data: profiles = [], error } = useReply("list_profiles", {});
  return (
    <Section
      title="Profiles"
      note="A profile limits a client to some servers and tools. Choose it on the client's page."
      aside={<ActionButton action={newProfileAction} />}
    >
      {error && <Problem problem={error} />}
      <ul className="card">
        {profiles.length === 0 && <li className="row card-row faint">No profiles yet.</li>}
        {profiles.map((profile) => (
          <ProfileRow key={profile.name} profile={profile} />
        ))}
      </ul>
    </Section>
  );
}

function describeServers({ servers, hidden_servers = {}, other_servers }: ProfileInfo): string {
  if (!other_servers) return Object.keys(servers).join(", ") || "no servers";
  const hidden = Object.keys(hidden_servers);
  return hidden.length > 0 ? `every server but ${hidden.join(", ")}` : "every server";
}

function ProfileRow({ profile }: { profile: ProfileInfo }) {
  const hub = useHub();
  const { name, problem, clients } = profile;
  const titles = clients.map(titleOfClient).join(", ");
  const isMissing = problem?.code === "not_found";
  const remove = async () => {
    const consequence =
      clients.length > 0 ? `Nothing will be hidden from ${titles} any more: no server, and no tool. ` : "";
    const body = `${consequence}No server is deleted.`;
    if (!(await confirm({ title: `Delete the profile ${name}?`, body, verb: "Delete" }))) return;
    for (const client of clients) await hub.send("assign_profile", { client, profile: null });
    await hub.send("remove_profile", { name });
    const undo = async () => {
      const { servers, hidden_servers, other_servers } = profile;
      await hub.send("restore_profile", { name, profile: { servers, hidden_servers, other_servers } });
      for (const client of clients) await hub.send("assign_profile", { client, profile: name });
    };
    reportDone(`Deleted the profile \`${name}\``, problem ? undefined : undo);
  };
  const create = async () => {
    await hub.send("create_profile", { name, servers: [] });
    openProfile(name);
  };
  return (
    <li className="stack tight card-row client-file">
      <div className="row">
        <Layers className="faint" />
        <span className="clip">{escapeControls(name)}</span>
        <span className="faint clip grow">{escapeControls(describeServers(profile))}</span>
        {clients.length === 0 && <Badge>no client has it</Badge>}
        {clients.length > 0 && <Badge>for {clients.length > 3 ? `${clients.length} clients` : titles}</Badge>}
        {!isMissing && (
          <Button tone="quiet" aria-label={`Delete the profile ${name}`} onClick={() => remove().catch(reportFailure)}>
            Delete
          </Button>
        )}
        {!problem && (
          <Button aria-label={`Edit the profile ${name}`} onClick={() => openProfile(name)}>
            Edit
          </Button>
        )}
      </div>
      {problem && (
        <Problem problem={problem}>
          {isMissing && <Button onClick={() => create().catch(reportFailure)}>Create the profile {name}</Button>}
        </Problem>
      )}
    </li>
  );
}

function NewProfile({ onClose }: { onClose: () => void }) {
  const creating = useSend("create_profile");
  const [name, setName] = useState("");
  const isFirst = useReply("list_clients", {}).data?.refuses_unknown === false;
  const onSuccess = () => {
    onClose();
    openProfile(name.trim());
  };
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={name.trim() !== "" && !creating.isPending}>
      Create
    </CancelOrSubmit>
  );
  const submit = () => creating.mutate({ name: name.trim(), servers: [] }, { onSuccess });
  return (
    <Dialog title="New profile" size="small" onClose={onClose} onSubmit={submit} footer={footer}>
      {creating.error && <Problem problem={creating.error} />}
      <div className="card">
        <Setting label="Name" wide>
          {(id) => <TextInput id={id} placeholder="work" value={name} onChange={setName} data-autofocus />}
        </Setting>
      </div>
      {isFirst && (
        <p className="faint">
          Once there is a profile, a client that is not linked and has no access token is refused until you allow it.
        </p>
      )}
    </Dialog>
  );
}
