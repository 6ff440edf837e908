import { Check, FilePlus2, ListChecks, Sparkles, Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { Button } from "../controls/Button";
import { confirm, openDialog } from "../controls/Dialog";
import { Select, TextInput } from "../controls/inputs";
import { Empty } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { ReplaceDialog } from "./ReplaceDialog";
import { SuiteEditor } from "./SuiteEditor";
import type { Suites } from "./useSuites";

/** The left half of the Tests tab: the open suite's text, and the buttons that make, save and delete suites. */
export function SuitePane({ server, suites }: { server: string; suites: Suites }) {
  const { name, draft, busy, text, problem } = suites;
  const idle = suites.loaded && !draft && !busy;
  const blank = { label: "New suite", icon: FilePlus2, applies: idle, run: suites.begin };
  const fromTools = {
    label: `Draft a suite from the tools of ${server}`,
    shortLabel: busy ? "Listing tools…" : "Draft from its tools",
    icon: Sparkles,
    applies: idle,
    run: suites.beginFromTools,
  };
  const remove = {
    label: "Delete the suite",
    icon: Trash2,
    applies: idle && name !== undefined,
    run: async () => {
      if (!name) return;
      const body = "Its cases, and any tool definitions that were saved with it, are deleted. This cannot be undone.";
      const isConfirmed = await confirm({ title: `Delete ${name}?`, body, verb: "Delete" });
      if (isConfirmed) await suites.remove(name);
    },
  };
  const edited = !!draft && !busy;
  const save = {
    label: "Save the suite",
    shortLabel: "Save",
    icon: Check,
    shortcut: "mod+s",
    applies: edited,
    run: suites.save,
  };
  const discard = {
    label: "Discard the changes",
    shortLabel: "Discard",
    icon: Undo2,
    applies: edited,
    run: async () => {
      const question = { title: "Discard your changes?", body: `What you typed in ${name} has not been saved.` };
      const isConfirmed = await confirm({ ...question, verb: "Discard", refusal: "Keep editing" });
      if (isConfirmed) suites.discard();
    },
  };
  const compare = () => {
    if (!draft) return;
    const replace = (savedText: string) => void suites.replace(savedText);
    openDialog((close) => <ReplaceDialog server={server} draft={draft} onReplace={replace} onClose={close} />);
  };
  // The editor lists these itself, with their lines.
  const hasMistakes = !!draft && problem?.code === "unreadable" && problem.message.startsWith(`${name}: `);
  useRegisterActions([blank, fromTools, remove, save, discard]);

  return (
    <section className="pane" aria-label="Suite">
      <div className="bar row">
        <SuiteName suites={suites} />
        {name !== undefined &&
          [fromTools, blank, remove].map((action) => <ActionButton key={action.label} action={action} show="icon" />)}
      </div>
      <div className="pane-body stack">
        {name !== undefined && text !== undefined && (
          <SuiteEditor server={server} name={name} text={text} readOnly={busy} onChange={suites.edit} />
        )}
        {name === undefined && suites.loaded && (
          <Empty
            icon={ListChecks}
            title="No suite yet"
            note="A suite is a file of test cases. Each case calls a tool and says what the reply should be. Save as a test, beside any result, adds one."
          >
            <ActionButton action={fromTools} />
            <ActionButton action={blank} />
          </Empty>
        )}
        {hasMistakes && (
          <p className="bad" role="alert">
            Not saved. Fix the mistakes that are listed above.
          </p>
        )}
        {problem && !hasMistakes && (
          <Problem problem={problem}>
            {problem.code === "changed_meanwhile" && <Button onClick={compare}>Compare and replace…</Button>}
          </Problem>
        )}
        {!problem && suites.hasChangedElsewhere && (
          <p className="soft">
            The saved file has changed since you began. Saving keeps any cases that were added to it.
          </p>
        )}
      </div>
      {draft && (
        <div className="pane-foot row">
          <span className="soft grow clip">Unsaved</span>
          <ActionButton action={discard} />
          <ActionButton action={save} show="shortcut" />
        </div>
      )}
    </section>
  );
}

/** A field for the name of a new suite, or a choice among the saved suites. */
function SuiteName({ suites }: { suites: Suites }) {
  const { name, names, draft } = suites;
  // A suite that was begun during an earlier visit does not take the focus.
  const [draftAtFirst] = useState(draft);
  if (name === undefined) return <h2 className="grow">Suites</h2>;
  if (suites.isNew) {
    return (
      <TextInput
        aria-label="Name of the suite"
        className="grow"
        autoFocus={draft !== draftAtFirst}
        value={name}
        onChange={suites.rename}
      />
    );
  }
  const options = names.map((saved) => [saved, saved] as const);
  return (
    <div className="grow">
      <Select
        aria-label="Open suite"
        options={options}
        value={name}
        disabled={!!draft}
        title={draft && "Save or discard your changes to open another suite"}
        onChange={suites.open}
      />
    </div>
  );
}
