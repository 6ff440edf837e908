import { ArrowUpCircle, TriangleAlert } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { href, navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Warning } from "../controls/Problem";
import { escapeControls } from "../text/untrusted";
import { packageActions } from "./actions";
import { Revivals } from "./Revivals";

const EMPTY_SCHEMAS = "Most of its tools have lost their arguments, so a model cannot call them rightly.";

/** Whether the dashboard has something to say about this server's package. */
export function hasPackageNews({ package: status, state }: ServerStatus): boolean {
  return state !== "disabled" && Boolean(status?.has_empty_schemas || status?.latest);
}

/** The row for an update, or for a package that is broken though it starts, in the dashboard's list. */
export function PackageItem({ server }: { server: ServerStatus }) {
  const { update } = packageActions(useHub(), server);
  const isBroken = server.package?.has_empty_schemas;
  return (
    <li className="attention">
      {isBroken ? <TriangleAlert className="warn" /> : <ArrowUpCircle />}
      <div>
        <p className="clip">
          <a href={href("servers", server.name, "version")}>{server.name}</a>
          {isBroken ? EMPTY_SCHEMAS : `Version ${escapeControls(server.package?.latest ?? "")} is available`}
        </p>
        <p className="faint clip">
          {isBroken ? "A package that it needs seems to have changed." : "You see what changes before it switches."}
        </p>
      </div>
      {isBroken ? (
        <Button onClick={() => navigate("servers", server.name, "version")}>Details</Button>
      ) : (
        <ActionButton action={update} />
      )}
    </li>
  );
}

/** On a server's page, for a package that is broken though it starts. */
export function EmptySchemasNotice({ server }: { server: ServerStatus }) {
  if (!server.package?.has_empty_schemas || server.problem) return null;
  return (
    <div className="server-problem">
      <Warning>
        <p className="notice-message">{EMPTY_SCHEMAS}</p>
        <Revivals server={server.name} revivals={server.package.revivals} />
      </Warning>
    </div>
  );
}
