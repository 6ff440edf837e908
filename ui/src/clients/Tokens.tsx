import { KeyRound, Plus } from "lucide-react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { TokenInfo } from "../api/generated";
import { useHub } from "../api/hooks";
import { href } from "../app/route";
import { Button } from "../controls/Button";
import { confirm, openDialog } from "../controls/Dialog";
import { Badge, Section } from "../controls/layout";
import { reportFailure } from "../controls/Toasts";
import { Age } from "../text/time";
import { NewTokenDialog } from "./NewTokenDialog";
import { titleOfClient } from "./title";

export const newTokenAction: Action = {
  label: "New access token",
  icon: Plus,
  run: () => openDialog((close) => <NewTokenDialog onClose={close} />),
};

/** The tokens of the clients that connect by HTTP, with the buttons that make and revoke them. */
export function Tokens({ tokens }: { tokens: TokenInfo[] }) {
  const hub = useHub();
  const revoke = async (name: string) => {
    const body = "The client is disconnected at once, and needs a new access token to come back.";
    const isConfirmed = await confirm({ title: `Revoke the access token of ${name}?`, body, verb: "Revoke" });
    if (isConfirmed) await hub.send("revoke_token", { name }).catch(reportFailure);
  };
  return (
    <Section
      title="Access tokens"
      note="The password with which a client connects by HTTP. A linked client needs none."
      aside={<ActionButton action={newTokenAction} />}
    >
      <ul className="card">
        {tokens.length === 0 && <li className="row card-row faint">No access tokens yet.</li>}
        {tokens.map(({ name, events, search, profile, created_ms }) => (
          <li key={name} className="row card-row">
            <KeyRound className="faint" />
            <a className="link clip" href={href("clients", name)}>
              {titleOfClient(name)}
            </a>
            {profile && <Badge>profile {profile}</Badge>}
            {events && <Badge>told of every call</Badge>}
            {search && <Badge>search mode</Badge>}
            <span className="faint clip grow">
              made <Age since={created_ms} />
            </span>
            <Button tone="quiet" aria-label={`Revoke the access token of ${name}`} onClick={() => revoke(name)}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
    </Section>
  );
}
