import type { ReactNode } from "react";
import type { State } from "../api/generated";
import "./servers.css";

type StateDisplay = {
  word: string;
  /** A sentence that says what the state means for the user. */
  meaning: string;
  /** The sidebar shows this word in place of the number of tools. */
  sidebarWord?: string;
  tone: "good" | "warn" | "bad" | "quiet";
  /** Each state has a shape of its own, so that none depends on colour. */
  shape: ReactNode;
  /** The server has, or is about to have, a process or a connection. */
  active?: true;
  startable?: true;
};

const RING = <circle cx="7" cy="7" r="3.75" />;
const ARC = <path className="state-spin" d="M7 2.75A4.25 4.25 0 1 1 2.75 7" />;
const TRIANGLE = <path d="M7 3.2 11 10.3H3Z" fill="currentColor" />;

/** How each state of a server is shown, and whether Start or Stop is offered in it. */
export const STATES: Record<State, StateDisplay> = {
  running: {
    word: "Running",
    meaning: "It is ready for calls.",
    tone: "good",
    active: true,
    shape: <circle cx="7" cy="7" r="3.25" fill="currentColor" />,
  },
  idle: {
    word: "Idle",
    meaning: "It starts when a client needs it.",
    tone: "quiet",
    startable: true,
    shape: RING,
  },
  starting: {
    word: "Starting",
    meaning: "Calls wait until it is ready.",
    sidebarWord: "starting",
    tone: "quiet",
    active: true,
    shape: ARC,
  },
  finishing_calls: {
    word: "Finishing calls",
    meaning: "It restarts once its running calls have ended.",
    sidebarWord: "finishing",
    tone: "warn",
    active: true,
    shape: ARC,
  },
  stopping: { word: "Stopping", meaning: "It is shutting down.", sidebarWord: "stopping", tone: "quiet", shape: ARC },
  stopped: {
    word: "Stopped",
    meaning: "It stays stopped until you start it.",
    sidebarWord: "stopped",
    tone: "quiet",
    startable: true,
    shape: <path d="M4.25 4.25h5.5v5.5h-5.5Z" fill="currentColor" />,
  },
  disabled: {
    word: "Disabled",
    meaning: "It never starts, and clients do not see it.",
    sidebarWord: "disabled",
    tone: "quiet",
    shape: <path d="M3.5 7h7" />,
  },
  backing_off: {
    word: "Retrying",
    meaning: "It failed, and Patchbay will try again.",
    sidebarWord: "retrying",
    tone: "warn",
    active: true,
    shape: <circle cx="7" cy="7" r="4" strokeDasharray="1.2 3" />,
  },
  failed: {
    word: "Failed",
    meaning: "It does not work.",
    sidebarWord: "failed",
    tone: "bad",
    startable: true,
    shape: <path d="m4 4 6 6m0-6-6 6" strokeWidth="2" />,
  },
  needs_input: {
    word: "Needs input",
    meaning: "It needs a key or another value from you.",
    sidebarWord: "input",
    tone: "warn",
    startable: true,
    shape: TRIANGLE,
  },
  needs_sign_in: {
    word: "Needs sign-in",
    meaning: "It works once you have signed in.",
    sidebarWord: "sign in",
    tone: "warn",
    startable: true,
    shape: TRIANGLE,
  },
};

export function StateMark({ state }: { state: State }) {
  return (
    <svg className={`state-mark ${STATES[state].tone}`} viewBox="0 0 14 14" aria-hidden>
      {STATES[state].shape}
    </svg>
  );
}

export function StateLabel({ state }: { state: State }) {
  return (
    <span className={`state ${STATES[state].tone}`} title={STATES[state].meaning}>
      <StateMark state={state} />
      {STATES[state].word}
    </span>
  );
}
