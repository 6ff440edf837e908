import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import type { ChangeEvent } from "react";
import type { ProfileInfo } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import { href } from "../app/route";
import { Button, IconButton } from "../controls/Button";
import { Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { escapeControls } from "../text/untrusted";
import { removeClient } from "./access";
import { type Client, isInProfile, usesPatchbay } from "./client";
import { openLink } from "./LinkDialog";
import { applyTick, type Tick } from "./ticks";
import { useGridKeys } from "./useGridKeys";

const NOTE = "Tick a server to give it to a client. One that you untick comes back as it was when you tick it again.";

/** A table of servers and clients, with a tick wherever the client has the server. */
export function ServerGrid({ clients, profiles }: { clients: Client[]; profiles: ProfileInfo[] }) {
  const hub = useHub();
  const servers = useServers().filter(({ temporary, state }) => !temporary && state !== "disabled");
  const ticking = useMutation({ mutationFn: (wanted: Tick) => applyTick(hub, wanted), scope: { id: "grid" } });
  const keysOfCell = useGridKeys(servers.length, clients.length);
  if (servers.length === 0 || clients.length === 0) return null;

  const cell = (client: Client, server: string, keys: ReturnType<typeof keysOfCell>) => {
    const hasEntry = client.merged || client.given.includes(server);
    // A tick would give the client a second copy of a server that it runs by itself.
    const toLink = client.files.filter(({ unlinked }) => unlinked.some(({ saved_as }) => saved_as === server));
    if (!hasEntry && toLink.length > 0) {
      return (
        <Button
          aria-label={`${server} is not linked in ${client.title}`}
          title={`${client.title} runs this server without Patchbay. Click to see what linking would change.`}
          onClick={() => openLink(toLink)}
          {...keys}
        >
          not linked
        </Button>
      );
    }
    const pending = ticking.isPending ? ticking.variables : undefined;
    const isPending = pending?.client.name === client.name && pending.server === server;
    const tick = (event: ChangeEvent<HTMLInputElement>) => {
      const isSecondClick = event.nativeEvent instanceof MouseEvent && event.nativeEvent.detail > 1;
      if (!isSecondClick) ticking.mutate({ client, server, on: event.target.checked });
    };
    return (
      <input
        type="checkbox"
        aria-label={`${server} in ${client.title}`}
        checked={isPending ? pending.on : hasEntry && isInProfile(client, server, profiles)}
        onChange={tick}
        {...keys}
      />
    );
  };
  return (
    <Section title="Who has what" note={NOTE}>
      {ticking.error && <Problem problem={ticking.error} />}
      <div className="card client-grid">
        <table className="table">
          <thead>
            <tr>
              <th>Server</th>
              {clients.map((client) => (
                <ClientHeading key={client.name} client={client} />
              ))}
            </tr>
          </thead>
          <tbody>
            {servers.map(({ name }, row) => (
              <tr key={name}>
                <th scope="row">{escapeControls(name)}</th>
                {clients.map((client, column) => (
                  <td key={client.name}>{cell(client, name, keysOfCell(row, column))}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function ClientHeading({ client }: { client: Client }) {
  const hub = useHub();
  const { name, title, rights, isRemovable, hasToken } = client;
  return (
    <th scope="col">
      <div className="row client-heading">
        <a className="link" href={href("clients", name)}>
          {escapeControls(title)}
        </a>
        {isRemovable && !hasToken && (
          <IconButton icon={X} label={`Remove ${name}`} onClick={() => removeClient(hub, client)} />
        )}
      </div>
      {rights.profile !== null && usesPatchbay(client) && (
        <p className="faint clip">profile {escapeControls(rights.profile)}</p>
      )}
    </th>
  );
}
