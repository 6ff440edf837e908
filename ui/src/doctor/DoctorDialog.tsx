import {
  Check,
  ClipboardCopy,
  type LucideIcon,
  Minus,
  RotateCw,
  SlidersHorizontal,
  Stethoscope,
  X,
} from "lucide-react";
import { type Action, applies, closingFirst } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { asDiagnosis } from "../api/backend";
import type { Checkup, CheckupStep, Diagnosis, Stage, StageOutcome } from "../api/generated";
import { useHub, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { Store, useStore } from "../api/store";
import { navigate } from "../app/route";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { Revivals } from "../packages/Revivals";
import { fixActions } from "../servers/actions";
import { escapeTerminalLine } from "../text/untrusted";
import "./doctor.css";

const STAGES: Record<Stage, { name: string; meaning: string }> = {
  resolve: { name: "Resolve", meaning: "Fill in its variables and keys" },
  launch: { name: "Launch", meaning: "Start its program" },
  connect: { name: "Connect", meaning: "Reach its address" },
  handshake: { name: "Handshake", meaning: "Check that it speaks MCP" },
  sign_in: { name: "Sign in", meaning: "Check that it lets you in" },
  list: { name: "List", meaning: "Ask for its tools" },
};

const OUTCOMES: Record<StageOutcome, { word: string; tone: string; Icon: LucideIcon }> = {
  passed: { word: "passed", tone: "good", Icon: Check },
  failed: { word: "failed", tone: "bad", Icon: X },
  not_reached: { word: "not reached", tone: "faint", Icon: Minus },
};

/** One run of the doctor. It is empty while the run lasts. `failure` means that the doctor itself could not be run. */
type DoctorRun = { checkup?: Checkup; report?: string; failure?: Diagnosis };

/** Takes a server through the stages of starting. That runs the server, so only a click begins it, never a render. */
export function doctorAction(hub: Hub, name: string): Action {
  const run = () => {
    const doctorRun = new Store<DoctorRun>({});
    const examine = async () => {
      doctorRun.set({});
      try {
        const checkup = await hub.send("examine", { name });
        // The report is fetched now, because the clipboard can be written only during a click.
        const report = await hub.send("make_report", { checkups: [checkup] });
        doctorRun.set({ checkup, report });
      } catch (error) {
        doctorRun.set({ failure: asDiagnosis(error) });
      }
    };
    void examine();
    openDialog((close) => <DoctorDialog name={name} doctorRun={doctorRun} examine={examine} close={close} />);
  };
  return { label: `Diagnose ${name}`, shortLabel: "Diagnose", icon: Stethoscope, run };
}

type Props = { name: string; doctorRun: Store<DoctorRun>; examine: () => Promise<void>; close: () => void };

function DoctorDialog({ name, doctorRun, examine, close }: Props) {
  const hub = useHub();
  const server = useServers().find((candidate) => candidate.name === name);
  const { checkup, report, failure } = useStore(doctorRun);
  const fixes = server && checkup?.problem ? fixActions(hub, server, checkup.problem) : [];
  const editSettings = {
    label: "Edit settings",
    icon: SlidersHorizontal,
    applies: server?.temporary === false,
    run: () => navigate("servers", name, "settings"),
  };
  const copy = () => navigator.clipboard.writeText(report ?? "").then(() => reportDone("Copied, with keys masked"));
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
      {!failure && !checkup && <p role="status">Starting it step by step, with its saved settings…</p>}
      {checkup && (
        <ol className="stages">
          {checkup.steps.map((step) => (
            <StageRow key={step.stage} step={step} />
          ))}
        </ol>
      )}
      {checkup?.problem && (
        <Problem problem={checkup.problem}>
          <Revivals server={name} revivals={checkup.revivals} onChosen={close} />
          {[...fixes, editSettings].filter(applies).map((action, index) => (
            <ActionButton
              key={action.label}
              tone={index === 0 && checkup.revivals.length === 0 ? "primary" : "plain"}
              action={closingFirst(action, close)}
            />
          ))}
        </Problem>
      )}
      {checkup?.warnings.map((warning, index) => (
        <Problem key={index} problem={warning} tone="warn" />
      ))}
      {checkup && !checkup.problem && <p role="status">It works.</p>}
    </Dialog>
  );
}

function StageRow({ step: { stage, outcome, detail } }: { step: CheckupStep }) {
  const { word, tone, Icon } = OUTCOMES[outcome];
  return (
    <li>
      <Icon className={tone} />
      <span>{STAGES[stage].name}</span>
      <span className="soft">{STAGES[stage].meaning}</span>
      <span className="faint clip" title={detail ?? undefined}>
        {detail ? `${word}: ${escapeTerminalLine(detail)}` : word}
      </span>
    </li>
  );
}
