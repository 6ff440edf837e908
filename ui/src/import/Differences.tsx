import { type EntryDifference, MASK } from "../api/generated";
import { escapeControls } from "../text/untrusted";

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
        {differences.map(({ label, member, saved, imported, loses_secret }, index) => (
          <tr key={index}>
            <th scope="row">{escapeControls(member === null ? label : `${label}: ${member}`)}</th>
            <td>
              <Value text={saved} />
            </td>
            <td>
              <Value text={imported} />
              {loses_secret && (
                <p className="warn">{imported?.includes(MASK) ? "a different key" : "without the saved key"}</p>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Value({ text }: { text: string | null }) {
  if (!text) return <span className="faint">{text === null ? "not set" : "empty"}</span>;
  return <pre>{escapeControls(text)}</pre>;
}
