import { useQuery } from "@tanstack/react-query";
import { ActionButton } from "../actions/ActionButton";
import { replyQuery, useHub } from "../api/hooks";
import { navigate } from "../app/route";
import { Section } from "../controls/layout";
import { escapeControls } from "../text/untrusted";
import { useClientFiles } from "./client";
import { linkingActions, WHAT_LINKING_DOES } from "./ClientList";
import { titleOfClient } from "./title";

/** Lists, on the first screen, the servers that the clients on this computer already have. */
export function FoundServers() {
  const files = useClientFiles().data ?? [];
  const preview = replyQuery(useHub(), "import_found", { dry_run: true, choices: {}, allowed: [], native: false });
  const servers = useQuery({ ...preview, staleTime: 0 }).data?.servers ?? [];
  const actions = linkingActions(files);
  if (servers.length === 0 || !actions.link.applies) return null;
  const link = () => {
    navigate("clients");
    actions.link.run();
  };
  return (
    <Section title="Found in your clients">
      <ul className="card found-servers" tabIndex={0}>
        {servers.map(({ name, target, clients }) => (
          <li key={name} className="row" title={target}>
            <span className="clip grow">{escapeControls(name)}</span>
            <span className="faint clip">{clients.map(titleOfClient).join(", ")}</span>
          </li>
        ))}
      </ul>
      <p className="soft">{WHAT_LINKING_DOES}</p>
      <div className="row">
        <ActionButton action={{ ...actions.link, run: link }} tone="primary" />
        <ActionButton action={{ ...actions.import, shortLabel: "Copy servers without linking" }} />
      </div>
    </Section>
  );
}
