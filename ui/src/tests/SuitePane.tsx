import { Check, FilePlus2, ListChecks, Sparkles, Trash2, Undo2 } from "lucide-react";
import { useOffer } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { confirm } from "../controls/Dialog";
import { Select, TextInput } from "../controls/inputs";
import { Empty } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { JsonEditor } from "../json/JsonEditor";
import type { Suites } from "./useSuites";

export function SuitePane({ server, suites }: { server: string; suites: Suites }) {
  const { name, names, draft, busy, text, problem } = suites;
  const idle = suites.loaded && !draft && !busy;
  const blank = { label: "New suite", icon: FilePlus2, applies: idle, run: suites.begin };
  const fromTools = {
    label: `Draft a suite from the tools of ${server}`,
    short: busy ? "Listing tools…" : "Draft from its tools",
    icon: Sparkles,
    applies: idle,
    run: suites.beginFromTools,
  };
  const remove = {
    label: "Delete the suite",
    icon: Trash2,
    applies: idle && name !== undefined,
    run: async () => {
      const body = "Its cases and its recorded tool definitions are deleted.";
      if (name && (await confirm({ title: `Delete ${name}?`, body, verb: "Delete" }))) await suites.remove(name);
    },
  };
  const edited = !!draft && !busy;
  const save = {
    label: "Save the suite",
    short: "Save",
    icon: Check,
    shortcut: "mod+s",
    applies: edited,
    run: suites.save,
  };
  const discard = { label: "Discard the changes", short: "Discard", icon: Undo2, applies: edited, run: suites.discard };
  useOffer([blank, fromTools, remove, save, discard]);

  return (
    <section className="pane" aria-label="Suite">
      <div className="bar row">
        {name === undefined ? (
          <h2 className="grow">Suites</h2>
        ) : suites.isNew ? (
          <TextInput aria-label="Name of the suite" className="grow" value={name} onChange={suites.rename} />
        ) : (
          <div className="grow">
            <Select
              aria-label="Open suite"
              options={names.map((name) => [name, name])}
              value={name}
              disabled={!!draft}
              onChange={suites.open}
            />
          </div>
        )}
        {name !== undefined &&
          [fromTools, blank, remove].map((action) => <ActionButton key={action.label} action={action} show="icon" />)}
      </div>
      <div className="pane-body stack">
        {name !== undefined && text !== undefined && (
          <JsonEditor label="Text of the suite" value={text} onChange={suites.edit} readOnly={busy} />
        )}
        {name === undefined && suites.loaded && (
          <Empty icon={ListChecks} title="No suite yet" note="A suite makes calls and says what they should give.">
            <ActionButton action={fromTools} />
            <ActionButton action={blank} show="icon" />
          </Empty>
        )}
        {problem && <Problem problem={problem} />}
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
