import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useHub } from "../api/hooks";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { CancelOrSubmit, Dialog } from "../controls/Dialog";
import { Checkbox } from "../controls/inputs";
import { Problem, Warning } from "../controls/Problem";
import { openImport } from "../import/ImportDialog";
import { asText } from "../json/exact";
import { startNewServers } from "../servers/actions";
import { field, readEntry } from "./entry";
import { EntryEditor } from "./EntryEditor";
import { saveTyped, type TypedServer } from "./saving";

const BLANK = '{\n  "command": ""\n}';
const SNIPPET = /"(mcpServers|servers)"\s*:/;

/** Asks for a new server's name and entry, saves it, and by default starts it. */
export function AddServerDialog({ onClose }: { onClose: () => void }) {
  const hub = useHub();
  const saving = useMutation({ mutationFn: (typed: TypedServer) => saveTyped(hub, typed) });
  const [typedName, setName] = useState("");
  const [text, setText] = useState(BLANK);
  const [start, setStart] = useState(true);
  const entry = readEntry(text);
  const name = typedName.trim();
  const onSuccess = () => {
    onClose();
    navigate("servers", name);
    if (start) startNewServers(hub, [name]);
  };
  // People paste a README's whole snippet into whichever field has the focus.
  const snippet = [name, asText(field(entry, "command")) ?? "", text].find((typed) => SNIPPET.test(typed));
  const importSnippet = (pasted: string) => {
    onClose();
    openImport({ text: pasted, path: null });
  };
  const failedRequest = saving.variables;
  const isUnchangedSinceFailure = failedRequest?.text === text && failedRequest.name === name;
  return (
    <Dialog
      title="Add a server"
      onClose={onClose}
      onSubmit={() => saving.mutate({ name, text }, { onSuccess })}
      hasUnsavedWork={name !== "" || text !== BLANK}
      footer={
        <>
          <div className="grow">
            <Checkbox value={start} onChange={setStart}>
              Start it now
            </Checkbox>
          </div>
          {name === "" && text !== BLANK && !snippet && <span className="faint">It needs a name.</span>}
          <CancelOrSubmit onCancel={onClose} ready={name !== "" && !entry.error && !saving.isPending}>
            Add
          </CancelOrSubmit>
        </>
      }
    >
      {snippet && (
        <Warning>
          <div className="row">
            <p className="grow">This is a whole snippet, which Import takes as it is.</p>
            <Button onClick={() => importSnippet(snippet)}>Open it in Import</Button>
          </div>
        </Warning>
      )}
      <EntryEditor name={typedName} savedName={null} onRename={setName} entry={entry} onChange={setText} />
      {saving.error && isUnchangedSinceFailure && (
        <div className="entry-failure">
          <Problem problem={saving.error} />
        </div>
      )}
    </Dialog>
  );
}
