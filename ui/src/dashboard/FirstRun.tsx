import logo from "../../../icons/icon.svg";
import { type Action, runAction } from "../actions/action";
import { shortcutLabel } from "../actions/shortcuts";
import { useAppActions } from "../app/actions";
import { FoundServers } from "../clients/FoundServers";

/** What the dashboard shows while there is no server. */
export function FirstRun() {
  const actions = useAppActions();
  return (
    <div className="page-body first-run">
      <div className="stack">
        <img src={logo} alt="" width={52} height={52} />
        <div>
          <h1>Welcome to Patchbay</h1>
          <p className="soft">
            Set up your MCP servers once. Try their tools, and share them with your AI clients: programs such as Claude
            Desktop and Cursor.
          </p>
        </div>
        <FoundServers />
        <div className="card">
          <Choice action={actions.import} note="Paste or drop the config that you already have." />
          <Choice action={actions.add} note="Enter a command to run, or the address of a remote server." />
          <Choice action={actions.demo} note="Look around with a built-in server. Nothing to install." />
        </div>
        <p className="faint">
          <kbd>{shortcutLabel(actions.palette.shortcut)}</kbd> finds any server, tool or action.
        </p>
      </div>
    </div>
  );
}

function Choice({ action, note }: { action: Action; note: string }) {
  return (
    <button type="button" className="row first-run-choice" onClick={() => void runAction(action)}>
      <span className="tile">
        <action.icon />
      </span>
      <span className="grow">
        <strong>{action.label}</strong>
        <span className="faint">{note}</span>
      </span>
      {action.shortcut && <kbd aria-hidden>{shortcutLabel(action.shortcut)}</kbd>}
    </button>
  );
}
