import { type EntryDifference, MASK } from "../api/generated";
import { escapeControls } from "../text/untrusted";

/** What the form under Settings calls each key. A key that the form does not have is shown as it is. */
const LABELS = new Map([
  ["command", "Command"],
  ["args", "Arguments"],
  ["env", "Environment"],
  ["custom_env", "Environment"],
  ["cwd", "Folder"],
  ["url", "Address"],
  ["transport", "Transport"],
  ["auth_token", "Token"],
  ["auth_token_type", "Token type"],
  ["headers", "Header"],
  ["allow_unencrypted_credentials", "Allow unencrypted credentials"],
  ["oauth", "Sign-in settings"],
  ["input_vars", "Values to ask for"],
  ["disabled", "Disabled"],
  ["start", "Start"],
  ["scope", "Scope"],
  ["environment", "Inherited variables"],
  ["idle_stop_s", "Stop when idle"],
  ["start_timeout_s", "Start timeout"],
  ["call_timeout_s", "Call timeout"],
  ["disabled_tools", "Hidden tools"],
  ["enabled_tools", "The only tools shown"],
  ["ask_tools", "Tools that ask first"],
]);

/** Each value that replacing the saved `server` would change, before and after. */
export function Differences({ server, differences }: { server: string; differences: EntryDifference[] }) {
  return (
    <table className="import-differences" aria-label={`What Replace changes in ${server}`}>
      <thead>
        <tr>
          <th scope="col">Setting</th>
          <th scope="col">Saved now</th>
          <th scope="col">After Replace</th>
        </tr>
      </thead>
      <tbody>
        {differences.map(({ key, member, saved, imported, loses_secret }, index) => (
          <tr key={index}>
            <th scope="row">{escapeControls(labelOf(key, member))}</th>
            <td>
              <Value text={saved} />
            </td>
            <td>
              <Value text={imported} />
              {loses_secret && (
                <p className="warn">{imported?.includes(MASK) ? "a different secret" : "without the saved secret"}</p>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function labelOf(key: string, member: string | null): string {
  const label = LABELS.get(key) ?? key;
  return member === null ? label : `${label}: ${member}`;
}

function Value({ text }: { text: string | null }) {
  if (!text) return <span className="faint">{text === null ? "not set" : "empty"}</span>;
  return <pre>{escapeControls(text)}</pre>;
}
