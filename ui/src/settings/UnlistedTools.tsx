import { ActionButton } from "../actions/ActionButton";
import type { ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { serverActions } from "../servers/actions";
import type { Binding } from "./bindEntry";
import { ListRows } from "./ListRows";

type Props = Binding & { server: ServerStatus; noun: string };

/** Stands in for the ticks while a server's tools are not known. Their names can be typed meanwhile. */
export function UnlistedTools({ server, ...rows }: Props) {
  const { start } = serverActions(useHub(), server);
  return (
    <div className="card">
      <div className="stack tight card-row entry-unlisted">
        <div className="row">
          <p className="faint grow">Its tools are not known yet. You can type their names.</p>
          <ActionButton action={{ ...start, shortLabel: "Start it to list its tools" }} />
        </div>
        <ListRows {...rows} />
      </div>
    </div>
  );
}
