import { ShieldX } from "lucide-react";
import { useState } from "react";
import type { ProfileInfo } from "../api/generated";
import { useHub } from "../api/hooks";
import { Button } from "../controls/Button";
import { Select } from "../controls/inputs";
import { Section } from "../controls/layout";
import { reportFailure } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { allowClient, NO_PROFILE_OPTION } from "./access";

const NOTE =
  "These clients tried to connect. Since there are profiles, a name that Patchbay does not know gets no servers.";

/** The clients that were refused because Patchbay does not know their names. */
export function RefusedClients({ names, profiles }: { names: string[]; profiles: ProfileInfo[] }) {
  // A row appears unasked, or moves up into the place of the one that was just allowed.
  const hasSettled = useHasSettled(names.join("\n"));
  if (names.length === 0) return null;
  return (
    <Section title="Refused" note={NOTE}>
      <ul className="card">
        {names.map((name) => (
          <RefusedClient key={name} name={name} profiles={profiles} hasSettled={hasSettled} />
        ))}
      </ul>
    </Section>
  );
}

function RefusedClient({ name, profiles, hasSettled }: { name: string; profiles: ProfileInfo[]; hasSettled: boolean }) {
  const hub = useHub();
  const [profile, setProfile] = useState("");
  const options = [NO_PROFILE_OPTION, ...profiles.map(({ name }) => [name, name] as const)];
  const allow = () => allowClient(hub, name, profile || null).catch(reportFailure);
  const dismiss = () => hub.send("forget_client", { name }).catch(reportFailure);
  return (
    <li className="row card-row">
      <ShieldX className="faint" />
      <span className="clip grow">{name}</span>
      <Select aria-label={`Profile for ${name}`} options={options} value={profile} onChange={setProfile} />
      <Button aria-label={`Allow ${name}`} disabled={!hasSettled} onClick={allow}>
        Allow
      </Button>
      <Button tone="quiet" aria-label={`Dismiss ${name}`} disabled={!hasSettled} onClick={dismiss}>
        Dismiss
      </Button>
    </li>
  );
}
