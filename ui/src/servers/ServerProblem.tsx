import { ActionButton } from "../actions/ActionButton";
import type { Diagnosis, ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Problem } from "../controls/Problem";
import { doctorAction } from "../doctor/DoctorDialog";
import { Revivals } from "../packages/Revivals";
import { besideTheForm } from "../settings/besideTheForm";
import { useNow } from "../text/time";
import { remedies } from "./actions";
import { STATES } from "./State";

type Props = { server: ServerStatus; problem: Diagnosis; tab: string };

/** Why a server does not run, with the buttons that fix it. */
export function ServerProblem({ server, problem, tab }: Props) {
  const { name, state, retry_at_ms } = server;
  const hub = useHub();
  const actions = remedies(hub, server);
  const revivals = server.package?.revivals ?? [];
  return (
    <Problem
      problem={tab === "settings" ? besideTheForm(problem) : problem}
      tone={STATES[state].tone === "bad" ? "bad" : "warn"}
    >
      <Revivals server={name} revivals={revivals} />
      {actions.map((action, index) => (
        <ActionButton
          key={action.label}
          action={action}
          tone={index === 0 && actions.length > 1 && revivals.length === 0 ? "primary" : "plain"}
        />
      ))}
      {server.transport && <ActionButton action={doctorAction(hub, name)} />}
      {tab !== "settings" && !server.temporary && (
        <Button onClick={() => navigate("servers", name, "settings")}>Edit settings</Button>
      )}
      {tab !== "logs" && server.transport && (
        <Button tone="quiet" onClick={() => navigate("servers", name, "logs")}>
          Show log
        </Button>
      )}
      {retry_at_ms !== null && <Countdown until={retry_at_ms} />}
    </Problem>
  );
}

function Countdown({ until }: { until: number }) {
  const seconds = Math.ceil((until - useNow(1000)) / 1000);
  return (
    <span className="faint" aria-live="off">
      {seconds > 0 ? `Next try in ${seconds} s` : "Trying again…"}
    </span>
  );
}
