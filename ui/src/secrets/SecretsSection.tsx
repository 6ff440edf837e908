import { Pencil, Trash2 } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { useHub, useReply } from "../api/hooks";
import { confirm } from "../controls/Dialog";
import { Section } from "../controls/layout";
import { reportDone } from "../controls/Toasts";
import { escapeControls } from "../text/untrusted";
import { askFor, inputFor } from "./InputsDialog";
import { StoreNote } from "./StoreNote";

/** The section of Preferences that says where secrets are kept and which servers use each. No value is shown. */
export function SecretsSection() {
  const names = useReply("list_secrets", {}).data?.names;
  const { data: users } = useReply("list_secret_users", {});
  const usersByName = new Map(Object.entries(users ?? {}));
  return (
    <Section title="Stored keys" note={<StoreNote />}>
      {names && users && (
        <ul className="card">
          {names.map((name) => (
            <SecretRow key={name} name={name} users={usersByName.get(name) ?? []} />
          ))}
          {names.length === 0 && (
            <li className="card-row row faint">
              None yet. The keys that you give to servers, such as API keys, tokens and passwords, are kept here.
            </li>
          )}
        </ul>
      )}
    </Section>
  );
}

function SecretRow({ name, users }: { name: string; users: string[] }) {
  const hub = useHub();
  const servers = new Intl.ListFormat("en").format(users);
  const save = async (values: Record<string, string>) => {
    await hub.send("set_secrets", { values });
    reportDone(`Replaced ${name}`);
  };
  const replace = () => askFor({ title: "Replace a key", inputs: [inputFor(name)], save });
  const remove = async () => {
    const effect = users.length > 0 ? `Until you enter it again, ${servers} may not run.` : "No server uses it.";
    const isConfirmed = await confirm({
      title: `Delete ${name}?`,
      body: `It is deleted for good. ${effect}`,
      verb: "Delete",
    });
    if (isConfirmed) await hub.send("remove_secret", { name });
  };
  return (
    <li className="card-row row">
      <span className="mono grow clip">{escapeControls(name)}</span>
      <span className="faint clip" title={servers}>
        {users.length > 0 ? `Used by ${servers}` : "No server uses it"}
      </span>
      <ActionButton show="icon" action={{ label: `Replace ${name}`, icon: Pencil, run: replace }} />
      <ActionButton show="icon" action={{ label: `Delete ${name}`, icon: Trash2, run: remove }} />
    </li>
  );
}
