import type { CopyStatus, ServerStatus } from "../api/generated";
import { titleOfClient } from "../clients/title";
import { Button } from "../controls/Button";
import { Setting } from "../controls/inputs";
import { Section } from "../controls/layout";
import { formatBytes } from "../text/quantities";
import { memorySavedBySharing, useCopies, whoShares } from "./copies";
import { StateLabel } from "./State";

type Props = {
  server: ServerStatus;
  /** Changes the settings that are being edited, so that all clients would share one copy. */
  onShare: () => void;
};

/** Which copies of a server run, for whom, and how much memory a single shared copy would save. */
export function RunningCopies({ server, onShare }: Props) {
  const copies = useCopies(server);
  // A server that asks questions gets a copy for each session whatever its settings, so nothing could be saved.
  const savedBytes = server.asks_questions ? 0 : memorySavedBySharing(copies);
  return (
    <Section title="Running copies" note={whoShares(server)}>
      <div className="card">
        {copies.length === 0 ? (
          <p className="row card-row faint">No copy is running.</p>
        ) : (
          <CopyTable copies={copies} />
        )}
        {savedBytes > 0 && (
          <Setting
            label={`One copy for all would save about ${formatBytes(savedBytes)}`}
            note="It would run in your home folder, with your terminal's variables, and would not be told any client's folders. That suits only a server that does not care which project it is in."
          >
            {() => <Button onClick={onShare}>Share one copy</Button>}
          </Setting>
        )}
      </div>
    </Section>
  );
}

function CopyTable({ copies }: { copies: CopyStatus[] }) {
  return (
    <table className="table" aria-label="Running copies">
      <thead>
        <tr>
          <th>Used by</th>
          <th>Project</th>
          <th>State</th>
          <th className="number">Connections</th>
          <th className="number">Process</th>
          <th className="number">Memory</th>
        </tr>
      </thead>
      <tbody>
        {copies.map((copy) => (
          <tr key={copy.id}>
            <th scope="row" title={usersOf(copy)}>
              {usersOf(copy)}
            </th>
            <td className="mono faint" title={copy.folder ?? undefined}>
              {copy.folder?.split(/[\\/]/).at(-1) ?? "–"}
            </td>
            <td title={copy.problem?.message}>
              <StateLabel state={copy.state} />
            </td>
            <td className="number faint">{copy.connections}</td>
            <td className="number faint">{copy.pid ?? "–"}</td>
            <td className="number faint">{copy.memory === null ? "–" : formatBytes(copy.memory)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function usersOf({ clients }: CopyStatus): string {
  return clients.length === 0 ? "No client" : clients.map(titleOfClient).join(", ");
}
