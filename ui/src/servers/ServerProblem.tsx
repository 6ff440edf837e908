import { WandSparkles } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import type { Diagnosis, ServerStatus } from "../api/generated";
import { useHub } from "../api/hooks";
import { href, navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Problem } from "../controls/Problem";
import { useNow } from "../text/time";
import { serverActions, starting } from "./actions";
import { STATES } from "./State";

/** `tab` is the server's open tab. Without one the problem is shown elsewhere, and names its server. */
type Props = { server: ServerStatus; problem: Diagnosis; tab?: string };

/** Why a server does not run, with the buttons that mend it. */
export function ServerProblem({ server, problem, tab }: Props) {
  const hub = useHub();
  const { name, state, retry_at_ms } = server;
  const { start, restart } = serverActions(hub, server);
  const retry = start.applies ? start : restart;
  const { fix } = problem;
  const applyFix = async (set: Record<string, unknown>) => {
    await hub.send("change_server", { name, set });
    await starting(hub.send("start_server", { name }));
  };
  const heading = !tab && (
    <a className="problem-server" href={href("servers", name)}>
      {name}
    </a>
  );
  return (
    <Problem problem={problem} tone={STATES[state].tone === "bad" ? "bad" : "warn"} heading={heading}>
      {fix && !server.temporary && (
        <ActionButton tone="primary" action={{ label: fix.label, icon: WandSparkles, run: () => applyFix(fix.set) }} />
      )}
      {retry.applies && <ActionButton action={{ ...retry, icon: restart.icon, short: "Try again" }} />}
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
