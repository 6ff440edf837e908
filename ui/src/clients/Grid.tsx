import { useMutation } from "@tanstack/react-query";
import type { FoundClient, LinkChange, ProfileInfo } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { href } from "../app/route";
import { Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { visible } from "../text/untrusted";
import { openLink } from "./LinkDialog";
import { type Client, isInProfile } from "./roster";

type Sharing = Extract<LinkChange, { server: string }>;
type Tick = { client: Client; server: string; on: boolean };

/** Only the profile changes for a client that has a token, or whose entry for the server is there already. */
async function tick(hub: Hub, { client, server, on }: Tick): Promise<void> {
  const merged = client.files.filter((found) => found.merged);
  const withEntry = client.files.filter(({ given }) => given.includes(server));
  if ((client.merged && merged.length === 0) || (on && withEntry.length > 0)) {
    await hub.send("share_server", { client: client.name, server, shared: on });
  } else {
    const change: Sharing = { action: on ? "give" : "take", server };
    const usual = merged.length > 0 ? merged : client.files.slice(0, 1);
    for (const found of withEntry.length > 0 ? withEntry : usual) {
      await changeFile(hub, found, change);
    }
  }
  await hub.refresh({ predicate: ({ queryKey }) => /clients|profiles/.test(String(queryKey[0])) });
}

/** A file that Patchbay does not edit needs the user's hand, unless only the client's profile changes. */
async function changeFile(hub: Hub, found: FoundClient, change: Sharing): Promise<void> {
  const hasEntry = found.given.includes(change.server);
  const changesFile = change.action === "take" ? hasEntry : !hasEntry && !found.merged;
  if (!found.editable && changesFile) return openLink([found], change);
  await hub.send("change_link", { client: found.client, file: found.file, change, dry_run: false, basis: null });
}

/** Every server against every client. One tick gives or takes. */
export function Grid({ clients, profiles }: { clients: Client[]; profiles: ProfileInfo[] }) {
  const hub = useHub();
  const servers = useServers().filter(({ temporary, state }) => !temporary && state !== "disabled");
  const ticking = useMutation({ mutationFn: (wanted: Tick) => tick(hub, wanted), scope: { id: "grid" } });
  if (servers.length === 0 || clients.length === 0) return null;

  const cell = (client: Client, server: string) => {
    const hasEntry = client.merged || client.given.includes(server);
    if (!hasEntry && client.files.some(({ own }) => own.includes(server))) {
      return <span className="faint">its own</span>;
    }
    const pending = ticking.isPending ? ticking.variables : undefined;
    const isPending = pending?.client.name === client.name && pending.server === server;
    return (
      <input
        type="checkbox"
        aria-label={`${server} in ${client.title}`}
        checked={isPending ? pending.on : hasEntry && isInProfile(client, server, profiles)}
        onChange={(event) => ticking.mutate({ client, server, on: event.target.checked })}
      />
    );
  };
  return (
    <Section title="Who has what" note="A tick gives the server to the client. A new entry may need a restart of it.">
      {ticking.error && <Problem problem={ticking.error} />}
      <div className="card client-grid">
        <table className="table">
          <thead>
            <tr>
              <th>Server</th>
              {clients.map(({ name, title }) => (
                <th key={name} scope="col">
                  <a className="link" href={href("clients", name)}>
                    {visible(title)}
                  </a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {servers.map(({ name }) => (
              <tr key={name}>
                <th scope="row">{visible(name)}</th>
                {clients.map((client) => (
                  <td key={client.name}>{cell(client, name)}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}
