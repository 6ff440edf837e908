import { useMutation } from "@tanstack/react-query";
import type { LinkChange, ProfileInfo } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { href } from "../app/route";
import { Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { visible } from "../text/untrusted";
import { openLink } from "./LinkDialog";
import { type Client, isInProfile } from "./roster";

type Tick = { client: Client; server: string; on: boolean };

/** A merged client is changed through its profile, and any other through its file. */
async function tick(hub: Hub, { client, server, on }: Tick): Promise<void> {
  if (client.merged || (on && client.given.includes(server))) {
    await hub.send("share_server", { client: client.name, server, shared: on });
  } else {
    const change: LinkChange = { action: on ? "give" : "take", server };
    for (const found of on ? client.files.slice(0, 1) : client.files.filter(({ given }) => given.includes(server))) {
      const request = { client: found.client, file: found.file, change, dry_run: false, basis: null };
      if (found.editable) await hub.send("change_link", request);
      else openLink([found], change);
    }
  }
  await hub.refresh({ predicate: ({ queryKey }) => /clients|profiles/.test(String(queryKey[0])) });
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
