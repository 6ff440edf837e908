import type { Clients, HubInfo, SessionInfo } from "../api/generated";
import { useHub, useReply } from "../api/hooks";
import { useRoute } from "../app/route";
import { CopyButton } from "../controls/Button";
import { Setting, Switch } from "../controls/inputs";
import { PageBody, PageHeader, Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { reportFailure } from "../controls/Toasts";
import { counted } from "../text/quantities";
import { Age } from "../text/time";
import { type Client, useClients } from "./client";
import { ClientList } from "./ClientList";
import { ClientPage } from "./ClientPage";
import { ManualSetup } from "./ManualSetup";
import { OtherClients } from "./OtherClients";
import { Profiles } from "./Profiles";
import { RefusedClients } from "./RefusedClients";
import { ServerGrid } from "./ServerGrid";
import { gatewayAddress } from "./snippets";
import { titleOfClient } from "./title";
import { Tokens } from "./Tokens";

/** The overview of all clients or, at `#/clients/NAME`, the page of one client. */
export function ClientsPage() {
  const info = useReply("hub_info", {}).data;
  const profiles = useReply("list_profiles", {}).data ?? [];
  const { clients, known, error } = useClients();
  const [, name] = useRoute();
  const chosen = clients?.find((client) => client.name === name);
  if (chosen) return <ClientPage key={chosen.name} client={chosen} />;
  return (
    <>
      <PageHeader title="Clients" note={known && counted(known.sessions.length, "connection")} />
      <PageBody narrow>
        {error && <Problem problem={error} />}
        {info && clients && known && (
          <>
            <RefusedClients names={known.refused} profiles={profiles} />
            <ClientList clients={clients} />
            <ServerGrid clients={clients} profiles={profiles} />
            <Profiles />
            <Sessions known={known} clients={clients} />
            <ManualSetup info={info} known={known} />
            <Tokens tokens={known.tokens} />
            <OtherClients clients={clients} />
            <GatewaySettings info={info} />
          </>
        )}
      </PageBody>
    </>
  );
}

function Sessions({ known: { sessions, refused }, clients }: { known: Clients; clients: Client[] }) {
  const accessOf = ({ client, server }: SessionInfo) => {
    if (refused.includes(client)) return "Nothing: refused";
    const profile = clients.find(({ name }) => name === client)?.rights.profile;
    if (profile) return server ? `${server}, under the profile ${profile}` : `The profile ${profile}`;
    return server ?? "Every server";
  };
  return (
    <Section title="Connected now">
      <div className="card">
        {sessions.length === 0 ? (
          <p className="row card-row faint">No client is connected. After you link one, restart it.</p>
        ) : (
          <table className="table">
            <thead>
              <tr>
                <th>Client</th>
                <th>Program</th>
                <th>Gets</th>
                <th>Folder</th>
                <th className="number">Connected</th>
              </tr>
            </thead>
            <tbody>
              {sessions.map((session) => (
                <SessionRow key={session.id} session={session} access={accessOf(session)} />
              ))}
            </tbody>
          </table>
        )}
      </div>
    </Section>
  );
}

function SessionRow({ session, access }: { session: SessionInfo; access: string }) {
  return (
    <tr>
      <th scope="row">{titleOfClient(session.client)}</th>
      <td className="soft" title={`MCP ${session.protocol_version}`}>
        {session.program ?? "–"}
      </td>
      <td className="soft" title={access}>
        {access}
      </td>
      <td className="mono faint" title={session.folder ?? undefined}>
        {session.folder ?? "–"}
      </td>
      <td className="number faint">
        <Age since={session.since_ms} />
      </td>
    </tr>
  );
}

function GatewaySettings({ info }: { info: HubInfo }) {
  const hub = useHub();
  const setPing = (value: boolean) => hub.send("change_setting", { key: "ping_tool", value }).catch(reportFailure);
  return (
    <Section title="Address for clients">
      <div className="card">
        <Setting label="Address" note="For HTTP. It gives every server; add /NAME for just one.">
          {() => (
            <div className="row mono">
              {gatewayAddress(info)}
              <CopyButton label="Copy the address" text={gatewayAddress(info)} />
            </div>
          )}
        </Setting>
        <Setting
          label="Offer the patchbay_ping tool"
          note="With it a model can ask which servers work, and open this window."
        >
          {(id) => <Switch id={id} value={info.ping_tool} onChange={setPing} />}
        </Setting>
      </div>
    </Section>
  );
}
