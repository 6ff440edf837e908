import { useHub } from "../api/hooks";
import { href } from "../app/route";
import { Button } from "../controls/Button";
import { Badge, Section } from "../controls/layout";
import { removeClient } from "./access";
import type { Client } from "./client";

const NOTE = "Patchbay keeps a profile or other settings for these names. They can connect by a command, not by HTTP.";

/** The clients that have neither a file nor a token: those that were allowed by name, or whose token was revoked. */
export function OtherClients({ clients }: { clients: Client[] }) {
  const hub = useHub();
  const others = clients.filter(({ isRemovable, hasToken }) => isRemovable && !hasToken);
  if (others.length === 0) return null;
  return (
    <Section title="Other clients" note={NOTE}>
      <ul className="card">
        {others.map((client) => (
          <li key={client.name} className="row card-row">
            <a className="link clip" href={href("clients", client.name)}>
              {client.title}
            </a>
            {client.rights.profile && <Badge>profile {client.rights.profile}</Badge>}
            {client.rights.search && <Badge>search mode</Badge>}
            <span className="faint clip grow">no access token</span>
            <Button tone="quiet" aria-label={`Remove ${client.name}`} onClick={() => removeClient(hub, client)}>
              Remove
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
