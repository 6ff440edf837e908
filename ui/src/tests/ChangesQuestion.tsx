import { MessageCircleQuestion, Play, SkipForward } from "lucide-react";
import { useRef } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { ChangingCall } from "../api/generated";
import { Warning } from "../controls/Problem";
import { useHasSettled } from "../controls/useHasSettled";
import { GO_TO_CARD_SHORTCUT } from "../questions/tray";
import { LongText } from "../text/LongText";
import { counted } from "../text/quantities";
import { escapeControls } from "../text/untrusted";

type Props = { runId: string; calls: ChangingCall[]; onAnswer: (allowed: ChangingCall[]) => void };

/** Asks whether a run may make its calls that could change something. It takes no focus, and no shortcut answers it. */
export function ChangesQuestion({ runId, calls, onAnswer }: Props) {
  const hasSettled = useHasSettled(runId);
  const isOne = calls.length === 1;
  const skip = {
    label: "Run the tests without the calls that may change data",
    shortLabel: isOne ? "Run without it" : "Run without them",
    icon: SkipForward,
    applies: hasSettled,
    run: () => onAnswer([]),
  };
  const allow = {
    label: "Run the tests with the calls that may change data",
    shortLabel: isOne ? "Run with this call" : "Run with these calls",
    icon: Play,
    applies: hasSettled,
    run: () => onAnswer(calls),
  };
  const answers = useRef<HTMLDivElement>(null);
  const goToAnswers = {
    label: "Go to the question of the test run",
    icon: MessageCircleQuestion,
    shortcut: GO_TO_CARD_SHORTCUT,
    run: () => answers.current?.querySelector("button")?.focus(),
  };
  useRegisterActions([skip, allow, goToAnswers]);

  return (
    <div className="stack" role="group" aria-label="Calls that may change real data">
      <Warning>
        <p className="notice-message">{counted(calls.length, "call")} may change real data</p>
        <p className="soft">
          Tests use the real server, with your real files and accounts, and it does not mark{" "}
          {isOne ? "this tool" : "these tools"} as read-only. Nothing has been called yet.
        </p>
      </Warning>
      <ul className="stack tight">
        {calls.map(({ suite, place, tool, arguments: args }) => (
          <li key={`${suite} ${place}`} className="well">
            <p className="wrap">
              <strong>{escapeControls(tool)}</strong> <span className="faint">in {escapeControls(suite)}</span>
            </p>
            <LongText text={args} first={400} />
          </li>
        ))}
      </ul>
      <div ref={answers} className="row test-answers">
        <ActionButton action={skip} tone="primary" />
        <ActionButton action={allow} tone="danger" />
      </div>
    </div>
  );
}
