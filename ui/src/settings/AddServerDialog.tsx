import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { useHub } from "../api/hooks";
import { navigate } from "../app/route";
import { CancelOrSubmit, Dialog } from "../controls/Dialog";
import { Checkbox } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { startNewServers } from "../servers/actions";
import { readEntry } from "./entry";
import { EntryEditor } from "./EntryEditor";
import { saveTyped, type TypedServer } from "./saving";

const BLANK = '{\n  "command": ""\n}';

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
          {name === "" && text !== BLANK && <span className="faint">It needs a name.</span>}
          <CancelOrSubmit onCancel={onClose} ready={name !== "" && !entry.error && !saving.isPending}>
            Add
          </CancelOrSubmit>
        </>
      }
    >
      <EntryEditor name={typedName} savedName={null} onRename={setName} entry={entry} onChange={setText} />
      {saving.error && isUnchangedSinceFailure && (
        <div className="entry-failure">
          <Problem problem={saving.error} />
        </div>
      )}
    </Dialog>
  );
}
