import { type ReactNode, useRef, useState } from "react";
import { Segmented, Setting, TextInput } from "../controls/inputs";
import { Section } from "../controls/layout";
import { JsonEditor } from "../json/JsonEditor";
import type { EntryProps } from "./bindEntry";
import { ConnectionFields } from "./ConnectionFields";
import { ENTRY_SCHEMA } from "./entrySchema";
import { useRenameRequest } from "./rename";

const VIEWS = [
  ["form", "Form"],
  ["json", "JSON"],
] as const;

type Props = EntryProps & {
  name: string;
  /** The name that the server is saved under. A new server has none. */
  savedName: string | null;
  onRename: (name: string) => void;
  /** Further sections of the form. */
  children?: ReactNode;
};

/** A server's name and entry, as a form or as the JSON itself. */
export function EntryEditor({ name, savedName, onRename, entry, onChange, children }: Props) {
  const [chosen, setView] = useState<"form" | "json">("form");
  // The form cannot show an entry that does not parse.
  if (entry.error && chosen === "form") setView("json");
  const form = chosen === "form";
  const nameField = useRef<HTMLInputElement>(null);
  useRenameRequest(savedName, nameField);
  return (
    <>
      <Section
        title="Connection"
        aside={<Segmented label="Edit as" options={VIEWS} value={chosen} onChange={setView} />}
      >
        <div className="card">
          <Setting label="Name" wide>
            {(id) => (
              <TextInput ref={nameField} id={id} placeholder="files" value={name} onChange={onRename} data-autofocus />
            )}
          </Setting>
          {form && <ConnectionFields savedName={savedName} entry={entry} onChange={onChange} />}
        </div>
        {!form && (
          <div className="entry-json">
            <JsonEditor
              label="Settings as JSON"
              schema={ENTRY_SCHEMA}
              value={entry.text}
              onChange={onChange}
              error={entry.error}
            />
          </div>
        )}
        <p className="faint">
          A key that you type, such as an API key or a token, is moved to your stored keys, and shows as{" "}
          <code>{"${secret:…}"}</code>. Type over that to change it. Where a snippet has <code>{"<YOUR_KEY>"}</code>,
          you can leave it: Patchbay asks for the key and fills it in at each start. <code>{"${NAME}"}</code> stands for
          an environment variable.
        </p>
      </Section>
      {form && children}
    </>
  );
}
