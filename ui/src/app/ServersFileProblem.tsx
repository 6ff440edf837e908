import { FileWarning, Pencil } from "lucide-react";
import { type KeyboardEvent, useMemo, useState } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { shortcutOf } from "../actions/shortcuts";
import { useHub, useReply, useSend } from "../api/hooks";
import type { Hub } from "../api/hub";
import { CancelOrSubmit, Dialog, openDialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { parseJson } from "../json/exact";
import { JsonEditor } from "../json/JsonEditor";
import { Sentence } from "../text/Sentence";

/** Stands above every page for as long as servers.json cannot be read. */
export function ServersFileProblem() {
  const hub = useHub();
  const problem = useReply("hub_info", {}).data?.config_problem;
  if (!problem) return null;
  return (
    <div className="outage row" role="alert">
      <FileWarning />
      <div className="grow wrap">
        <strong>Your file of servers has a mistake, so its latest changes are not in effect.</strong>
        <p className="soft">
          <Sentence text={problem.message} />
        </p>
      </div>
      <ActionButton action={editServersFileAction(hub)} />
    </div>
  );
}

export function editServersFileAction(hub: Hub): Action {
  return {
    label: "Edit the file of servers",
    shortLabel: "Edit the file",
    icon: Pencil,
    run: async () => {
      const base = await hub.send("get_servers_file", {});
      openDialog((close) => <ServersFileDialog base={base} onClose={close} />);
    },
  };
}

function ServersFileDialog({ base, onClose }: { base: string; onClose: () => void }) {
  const info = useReply("hub_info", {}).data;
  const saving = useSend("save_servers_file");
  const [text, setText] = useState(base);
  const { error } = useMemo(() => parseJson(text), [text]);
  const isChanged = text !== base;
  const edit = (edited: string) => {
    setText(edited);
    saving.reset();
  };
  const isReady = isChanged && !error && !saving.isPending;
  const save = () => saving.mutate({ text, base }, { onSuccess: onClose });
  const saveOnShortcut = (event: KeyboardEvent) => {
    if (shortcutOf(event.nativeEvent) !== "mod+s") return;
    event.preventDefault();
    if (isReady) save();
  };
  const problem = saving.error ?? (isChanged || error ? null : info?.config_problem);
  return (
    <Dialog
      title="Edit the file of servers"
      size="large"
      hasUnsavedWork={isChanged}
      onClose={onClose}
      onSubmit={save}
      footer={
        <CancelOrSubmit onCancel={onClose} ready={isReady}>
          Save
        </CancelOrSubmit>
      }
    >
      <p className="mono faint wrap">{info?.config_path}</p>
      {problem && <Problem problem={problem} />}
      <div className="servers-file" onKeyDown={saveOnShortcut}>
        <JsonEditor label="The file of servers" value={text} onChange={edit} error={error} autoFocus />
      </div>
    </Dialog>
  );
}
