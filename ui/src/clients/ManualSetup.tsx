import { useState } from "react";
import type { Clients, HubInfo } from "../api/generated";
import { useHub } from "../api/hooks";
import { Button } from "../controls/Button";
import { Segmented, Setting, TextInput } from "../controls/inputs";
import { Section } from "../controls/layout";
import { Warning } from "../controls/Problem";
import { reportFailure } from "../controls/Toasts";
import { allowClient } from "./access";
import { Snippet } from "./Snippet";
import { httpSnippet, stdioSnippet } from "./snippets";

const TRANSPORTS = [
  ["stdio", "Command"],
  ["http", "HTTP"],
] as const;

const NOTES = {
  stdio: "Paste this into the client's config file. It starts Patchbay if need be, and needs no access token.",
  http: "Paste this into the client's config file, and replace ACCESS_TOKEN with one from below.",
};

const EXAMPLE_NAME = "my-client";

/** The snippets for a client that Patchbay cannot link. */
export function ManualSetup({ info, known }: { info: HubInfo; known: Clients }) {
  const hub = useHub();
  const [transport, setTransport] = useState<"stdio" | "http">("stdio");
  const [typedName, setTypedName] = useState("");
  const name = typedName.trim() || EXAMPLE_NAME;
  const isKnown = Object.hasOwn(known.rights, name) || known.linked.includes(name);
  const snippet = transport === "stdio" ? stdioSnippet(info, name) : httpSnippet(info, "ACCESS_TOKEN");
  return (
    <Section
      title="Connect a client by hand"
      note={NOTES[transport]}
      aside={<Segmented label="Connect by" options={TRANSPORTS} value={transport} onChange={setTransport} />}
    >
      {transport === "stdio" && (
        <div className="card">
          <Setting label="Client name" note="Its calls are shown under this name.">
            {(id) => <TextInput id={id} placeholder={EXAMPLE_NAME} value={typedName} onChange={setTypedName} />}
          </Setting>
        </div>
      )}
      <Snippet label="Copy the config" text={snippet} />
      {transport === "stdio" && known.refuses_unknown && !isKnown && (
        <Warning>
          <div className="row">
            <p className="grow">
              Since there are profiles, a new name gets no servers until you allow it. It then gets every server, until
              you give it a profile.
            </p>
            <Button onClick={() => allowClient(hub, name, null).catch(reportFailure)}>
              <span className="clip">Allow {name}</span>
            </Button>
          </div>
        </Warning>
      )}
    </Section>
  );
}
