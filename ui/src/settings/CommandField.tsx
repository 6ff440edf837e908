import type { EntryFacts } from "../api/generated";
import { TextInput } from "../controls/inputs";
import { Sentence } from "../text/Sentence";
import { bindEntry, type EntryProps } from "./bindEntry";
import { withCommandSplit } from "./entryFacts";

type Props = EntryProps & {
  id: string;
  facts: EntryFacts;
  /** False while `facts` are still those of the text before the last keystroke. */
  isCurrent: boolean;
};

/** The program to run. People often type a whole command line here. */
export function CommandField({ id, facts: { command_line: line, command_problem }, isCurrent, ...props }: Props) {
  const hasSeveralParts = line && (line.args.length > 0 || line.cwd !== null || Object.keys(line.env).length > 0);
  return (
    <div className="stack tight">
      <TextInput id={id} className="mono" placeholder="npx" {...bindEntry(props).text("command")} />
      {command_problem && (
        <p className="warn">
          <Sentence text={`${command_problem}.`} />
        </p>
      )}
      {hasSeveralParts && (
        <p className="faint">
          This is a whole command line{line.must_split && ", which is split when you save"}.{" "}
          <button
            type="button"
            className="link"
            disabled={!isCurrent}
            onClick={() => props.onChange(withCommandSplit(props.entry, line))}
          >
            Split it into arguments
          </button>
        </p>
      )}
    </div>
  );
}
