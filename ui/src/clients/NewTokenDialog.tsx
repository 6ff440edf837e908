import { useState } from "react";
import type { Rights } from "../api/generated";
import { useReply, useSend } from "../api/hooks";
import { Button, CopyButton } from "../controls/Button";
import { CancelOrSubmit, confirm, Dialog } from "../controls/Dialog";
import { Select, Setting, Switch, TextInput } from "../controls/inputs";
import { Problem, Warning } from "../controls/Problem";
import { useUnsavedWork } from "../controls/unsavedWork";
import { NO_PROFILE_OPTION } from "./access";
import { DEFAULT_RIGHTS, SEARCH_MODE_NOTE } from "./client";
import { Snippet } from "./Snippet";
import { httpSnippet } from "./snippets";

/** Makes an access token. Its client gets just the settings that the dialog shows. */
export function NewTokenDialog({ onClose }: { onClose: () => void }) {
  const creating = useSend("create_token");
  const [typedName, setTypedName] = useState("");
  const [chosen, setChosen] = useState<Partial<Rights>>({});
  const profiles = useReply("list_profiles", {}).data?.map(({ name }) => [name, name] as const) ?? [];
  const known = useReply("list_clients", {}).data;
  if (creating.data) return <CreatedToken client={creating.variables.name} token={creating.data} onClose={onClose} />;

  const name = typedName.trim();
  const earlier = new Map(Object.entries(known?.rights ?? {})).get(name) ?? DEFAULT_RIGHTS;
  const hasToken = known?.tokens.some((token) => token.name === name) ?? false;
  const isInUse = hasToken || known?.linked.includes(name);
  // A client that is in use starts from its settings. What a revoked token has left behind is not taken over.
  const rights = { ...(isInUse ? earlier : DEFAULT_RIGHTS), ...chosen };
  const losesProfile = earlier.profile !== null && rights.profile === null;
  const choose = (change: Partial<Rights>) => setChosen({ ...chosen, ...change });

  const consequences: string[] = [];
  if (hasToken) consequences.push(`The access token that ${name} has now will stop working.`);
  if (losesProfile) consequences.push(`${name} had the profile ${earlier.profile}, and will get every server.`);
  const submit = async () => {
    const title = hasToken ? `Replace the access token of ${name}?` : `Give ${name} every server?`;
    const question = { title, body: consequences.join(" "), verb: hasToken ? "Replace" : "Give every server" };
    if (consequences.length === 0 || (await confirm(question))) creating.mutate({ name, exact: true, ...rights });
  };
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={name !== "" && known !== undefined && !creating.isPending}>
      Create
    </CancelOrSubmit>
  );
  return (
    <Dialog title="New access token" onClose={onClose} onSubmit={submit} footer={footer}>
      {creating.error && <Problem problem={creating.error} />}
      <div className="card">
        <Setting label="Client" note="Its calls are shown under this name.">
          {(id) => (
            <TextInput id={id} placeholder="my-client" value={typedName} onChange={setTypedName} data-autofocus />
          )}
        </Setting>
        {profiles.length > 0 && (
          <Setting label="Profile" note="The servers and tools that it may use.">
            {(id) => (
              <Select
                id={id}
                options={[NO_PROFILE_OPTION, ...profiles]}
                value={rights.profile ?? ""}
                onChange={(profile) => choose({ profile: profile || null })}
              />
            )}
          </Setting>
        )}
        <Setting
          label="Let it watch the calls of all clients"
          note="It is told when any client has called a tool, without arguments or results."
        >
          {(id) => <Switch id={id} value={rights.events} onChange={(events) => choose({ events })} />}
        </Setting>
        <Setting label="Search mode" note={`${SEARCH_MODE_NOTE} Approving call_tool in the client approves them all.`}>
          {(id) => <Switch id={id} value={rights.search} onChange={(search) => choose({ search })} />}
        </Setting>
      </div>
      {consequences.length > 0 && !creating.isPending && <Warning>{consequences.join(" ")}</Warning>}
    </Dialog>
  );
}

function CreatedToken({ client, token, onClose }: { client: string; token: string; onClose: () => void }) {
  const info = useReply("hub_info", {}).data;
  const [isCopied, setIsCopied] = useState(false);
  const onCopied = () => setIsCopied(true);
  useUnsavedWork(isCopied ? null : `The new access token of ${client}`);
  const closeAfterAsking = async () => {
    const question = { title: "Close without copying?", body: "The access token cannot be shown again." };
    if (isCopied || (await confirm({ ...question, verb: "Close anyway", refusal: "Go back" }))) onClose();
  };
  const footer = (
    <Button type="submit" tone="primary" data-autofocus>
      Done
    </Button>
  );
  return (
    <Dialog title={`Access token for ${client}`} onClose={closeAfterAsking} onSubmit={closeAfterAsking} footer={footer}>
      <div className="stack" onCopy={onCopied}>
        <p className="soft">Copy it now. Patchbay cannot show it again.</p>
        <div className="well row snippet">
          <pre className="grow">{token}</pre>
          <CopyButton label="Copy the access token" text={token} onCopied={onCopied} />
        </div>
        <p className="soft">Or paste all of this into the client's config file:</p>
        {info && <Snippet label="Copy the config" text={httpSnippet(info, token)} onCopied={onCopied} />}
      </div>
    </Dialog>
  );
}
