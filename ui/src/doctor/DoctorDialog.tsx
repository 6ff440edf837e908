import { Check, ClipboardCopy, type LucideIcon, Minus, RotateCw, Stethoscope, X } from "lucide-react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { asDiagnosis } from "../api/backend";
import type { Checkup, CheckupStep, Diagnosis, Stage, StageOutcome } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { Store, useStore } from "../api/store";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { cureFor } from "../servers/actions";
import { plainLine } from "../text/untrusted";
import "./doctor.css";

const STAGES: Record<Stage, string> = {
  resolve: "Resolve",
  launch: "Launch",
  connect: "Connect",
  handshake: "Handshake",
  sign_in: "Sign in",
  list: "List",
};

const OUTCOMES: Record<StageOutcome, { word: string; tone: string; Icon: LucideIcon }> = {
  passed: { word: "passed", tone: "good", Icon: Check },
  failed: { word: "failed", tone: "bad", Icon: X },
  not_reached: { word: "not reached", tone: "faint", Icon: Minus },
};

type Visit = { checkup?: Checkup; report?: string; failure?: Diagnosis };

/** Walks a server through the stages of starting. That runs it, so only a click does it. */
export function doctorAction(hub: Hub, name: string): Action {
  const run = () => {
    const visit = new Store<Visit>({});
    const examine = async () => {
      visit.set({});
      try {
        const checkup = await hub.send("examine", { name });
        // Fetched now, because the clipboard can be written only during a click.
        visit.set({ checkup, report: await hub.send("make_report", { checkups: [checkup] }) });
      } catch (error) {
        visit.set({ failure: asDiagnosis(error) });
      }
    };
    void examine();
    openDialog((close) => <DoctorDialog name={name} visit={visit} examine={examine} close={close} />);
  };
  return { label: `Diagnose ${name}`, short: "Diagnose", icon: Stethoscope, run };
}

type Props = { name: string; visit: Store<Visit>; examine: () => Promise<void>; close: () => void };

function DoctorDialog({ name, visit, examine, close }: Props) {
  const hub = useHub();
  const server = useServers().find((candidate) => candidate.name === name);
  const { checkup, report, failure } = useStore(visit);
  const cure = server && checkup?.problem && cureFor(hub, server, checkup.problem);
  const closingFirst = (action: Action) => () => {
    close();
    return action.run();
  };
  const copy = () => navigator.clipboard.writeText(report ?? "").then(() => reportDone("Copied, with secrets masked"));
  const footer = (
    <>
      <ActionButton action={{ label: "Copy report", icon: ClipboardCopy, applies: !!report, run: copy }} />
      <ActionButton action={{ label: "Check again", icon: RotateCw, applies: !!(checkup ?? failure), run: examine }} />
      <Button onClick={close} data-autofocus>
        Close
      </Button>
    </>
  );
  return (
    <Dialog title={`Diagnose ${name}`} onClose={close} footer={footer}>
      {failure && <Problem problem={failure} />}
      {!failure && !checkup && <p role="status">Trying each stage…</p>}
      {checkup && <ol className="stages">{checkup.steps.map(stepRow)}</ol>}
      {checkup?.problem && (
        <Problem problem={checkup.problem}>
          {cure && <ActionButton tone="primary" action={{ ...cure, run: closingFirst(cure) }} />}
        </Problem>
      )}
      {checkup?.warnings.map((warning, index) => (
        <Problem key={index} problem={warning} tone="warn" />
      ))}
      {checkup && !checkup.problem && <p role="status">It works.</p>}
    </Dialog>
  );
}

function stepRow({ stage, outcome, detail }: CheckupStep) {
  const { word, tone, Icon } = OUTCOMES[outcome];
  return (
    <li key={stage}>
      <Icon className={tone} />
      <span>{STAGES[stage]}</span>
      <span className="faint clip" title={detail ?? undefined}>
        {detail ? `${word}: ${plainLine(detail)}` : word}
      </span>
    </li>
  );
}
