import { ArrowLeft } from "lucide-react";
import { useState } from "react";
import { useHub, useReply } from "../api/hooks";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Select, Setting, Switch } from "../controls/inputs";
import { PageBody, PageHeader, Section } from "../controls/layout";
import { Warning } from "../controls/Problem";
import { reportFailure } from "../controls/Toasts";
import { assignProfile, NO_PROFILE_OPTION, removeClient } from "./access";
import { type Client, SEARCH_MODE_NOTE } from "./client";
import { FileRow } from "./ClientList";
import { ONE_SERVER_LABEL, openLink } from "./LinkDialog";
import { openProfile } from "./ProfileDialog";
import { ToolList } from "./ToolList";

/** One client: its files, what it may see, and its exact tool list. */
export function ClientPage({ client }: { client: Client }) {
  const hub = useHub();
  return (
    <>
      <PageHeader title={client.title}>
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
        {client.files.length > 0 && (
          <ul className="card">
            {client.files.map((found) => (
              <FileRow key={found.file} found={found} />
            ))}
          </ul>
        )}
        <Access client={client} />
        <ToolList client={client.name} />
      </PageBody>
    </>
  );
}

function Access({ client }: { client: Client }) {
  const hub = useHub();
  const { name, rights, merged, files } = client;
  const setSearch = (search: boolean) => hub.send("set_search", { client: name, search }).catch(reportFailure);
  const linkedOneByOne = merged ? undefined : files.find(({ given }) => given.length > 0);
  return (
    <Section title="What it may use" note="A change takes effect at once, also while the client is connected.">
      <div className="card">
        <ProfileSetting key={rights.profile} client={client} />
        <Setting label="Search mode" note={SEARCH_MODE_NOTE}>
          {(id) => <Switch id={id} value={rights.search} onChange={setSearch} />}
        </Setting>
        {linkedOneByOne && (
          <Setting
            label={ONE_SERVER_LABEL}
            note="The client lists one server, patchbay, with the tools of all. Giving it a server then needs no restart."
          >
            {() => (
              <Button onClick={() => openLink([linkedOneByOne], { action: "link", merged: true })}>Preview</Button>
            )}
          </Setting>
        )}
      </div>
      {rights.search && (
        <Warning>
          {linkedOneByOne ? (
            `Search mode does nothing for servers that are linked one by one. It needs “${ONE_SERVER_LABEL}”.`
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

/** A choice waits for Apply, because an arrow key on a closed list changes its value. */
function ProfileSetting({ client }: { client: Client }) {
  const hub = useHub();
  const profiles = useReply("list_profiles", {}).data ?? [];
  const assigned = client.rights.profile ?? "";
  const [chosen, setChosen] = useState(assigned);
  const options = [NO_PROFILE_OPTION, ...profiles.map(({ name }) => [name, name] as const)];
  const apply = () => assignProfile(hub, client, chosen || null).catch(reportFailure);
  return (
    <Setting label="Profile" note="The client cannot see or call what its profile leaves out.">
      {(id) => (
        <div className="row">
          <Select id={id} options={options} value={chosen} onChange={setChosen} />
          {chosen !== assigned && (
            <Button tone="primary" onClick={apply}>
              Apply
            </Button>
          )}
          {chosen === assigned && assigned !== "" && <Button onClick={() => openProfile(assigned)}>Edit</Button>}
        </div>
      )}
    </Setting>
  );
}
