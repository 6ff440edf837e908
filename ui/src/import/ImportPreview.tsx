import type { ImportedServer, ImportReport } from "../api/generated";
import { Checkbox } from "../controls/inputs";
import { Badge } from "../controls/layout";
import { Warning } from "../controls/Problem";
import { Sentence } from "../text/Sentence";
import { escapeControls } from "../text/untrusted";
import type { Plan } from "./plan";
import { ServerPreview } from "./ServerPreview";

type NativeProps = {
  /** Whether an `mcp-remote` entry is saved as the remote server behind it. */
  native: boolean;
  onNative: (native: boolean) => void;
};

type Props = NativeProps & { report: ImportReport; plan: Plan };

/** What an import would do, server by server. */
export function ImportPreview({ report, plan, native, onNative }: Props) {
  const { servers, rejected, warnings } = report;
  const mcpRemoteServers = servers.filter(({ bridged_url, standing }) => bridged_url !== null && standing !== "same");
  const generalWarnings = warnings.filter((warning) => !servers.some(({ name }) => name === warning.server));
  const warningsOf = (name: string) => warnings.filter(({ server }) => server === name).map(({ message }) => message);
  return (
    <>
      {servers.length + rejected.length === 0 && <Warning>No server was found.</Warning>}
      {generalWarnings.map(({ server, message }, index) => (
        <Warning key={index}>
          {server && <strong>{server}: </strong>}
          <Sentence text={message} />
        </Warning>
      ))}
      {mcpRemoteServers.length > 0 && (
        <McpRemoteChoice mcpRemoteServers={mcpRemoteServers} native={native} onNative={onNative} />
      )}
      {rejected.map(({ name, reason }, index) => (
        <RejectedEntry key={index} name={name} reason={reason} />
      ))}
      {servers.map((server, index) =>
        plan.isRepeated(server) ? (
          <RepeatedServer key={index} server={server} />
        ) : (
          <ServerPreview key={index} server={server} plan={plan} warnings={warningsOf(server.name)} />
        ),
      )}
    </>
  );
}

function McpRemoteChoice({ mcpRemoteServers, native, onNative }: NativeProps & { mcpRemoteServers: ImportedServer[] }) {
  const names = mcpRemoteServers.map(({ name }) => name || "this server").join(", ");
  return (
    <div className="import-server">
      <Checkbox value={native} onChange={onNative}>
        <strong>Connect without mcp-remote</strong>
      </Checkbox>
      <p className="soft">
        Patchbay can reach {escapeControls(names)} and sign in by itself, with no Node.js process in between.
      </p>
    </div>
  );
}

function RepeatedServer({ server }: { server: ImportedServer }) {
  return (
    <div className="import-server">
      <div className="row">
        <strong className="clip grow">{escapeControls(server.name) || "No name"}</strong>
        <Badge tone="warn">left out</Badge>
      </div>
      <pre>{escapeControls(server.target)}</pre>
      <p className="warn">
        {server.name === "" ? "A server above has no name either." : "A server above has the same name."} To have this
        one too, import it by itself afterwards.
      </p>
    </div>
  );
}

function RejectedEntry({ name, reason }: { name: string; reason: string }) {
  return (
    <div className="import-server">
      <div className="row">
        <strong className="clip grow">{escapeControls(name)}</strong>
        <Badge tone="bad">cannot be imported</Badge>
      </div>
      <p className="bad">
        <Sentence text={reason} />
      </p>
    </div>
  );
}
