import { closingFirst } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { Revival } from "../api/generated";
import { useHub } from "../api/hooks";
import { GOING_BACK_WARNING, revivalAction } from "./actions";
import { useJob } from "./jobs";
import "./packages.css";

type Props = { server: string; revivals: Revival[]; onChosen?: () => void };

/** The buttons that may make a server work again when its package is at fault. They go among a problem's buttons. */
export function Revivals({ server, revivals, onChosen = () => {} }: Props) {
  const hub = useHub();
  const isBusy = useJob(server)?.state === "running";
  if (revivals.length === 0) return null;
  const goesBack = revivals.some(({ type }) => type !== "update");
  return (
    <div className="revivals stack tight">
      <p className="soft">
        A change in its package, or in one that it needs, may be the cause. Try these in turn.{" "}
        {goesBack && GOING_BACK_WARNING}
      </p>
      <div className="row">
        {revivals.map((revival, index) => (
          <ActionButton
            key={revival.type}
            action={{ ...closingFirst(revivalAction(hub, server, revival), onChosen), applies: !isBusy }}
            tone={index === 0 ? "primary" : "plain"}
          />
        ))}
      </div>
    </div>
  );
}
