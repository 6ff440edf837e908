import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../controls/Button";
import { TextInput } from "../controls/inputs";
import { useSecretNames } from "../secrets/useSecretNames";
import { ValueInput } from "../secrets/ValueInput";
import { type EntryProps, textOf } from "./bindEntry";
import { type Pair, pairsOf, withBlankPair, withoutPair, withPairChanged } from "./pairs";

type Props = EntryProps & { noun: string; entryKey: "env" | "headers" };

/** Names and values, such as variables or headers. */
export function PairRows({ noun, entryKey, entry, onChange }: Props) {
  const pairs = pairsOf(entry, entryKey);
  const [added, setAdded] = useState<number>();
  const secretNames = useSecretNames(pairs.map(({ name }) => name));
  const add = () => {
    setAdded(pairs.length);
    onChange(withBlankPair(entry, entryKey));
  };
  return (
    <div className="stack entry-rows">
      {pairs.map(({ name, value }, index) => {
        const text = textOf(value);
        const warning = warningAbout(pairs, index);
        // A value stays concealed until the hub has said that its name is harmless.
        const isSecret = secretNames.get(name) ?? text !== "";
        return (
          <div key={index} className="stack tight">
            <div className="row entry-pair">
              <TextInput
                className="mono"
                aria-label={`Name of ${noun} ${index + 1}`}
                placeholder="name"
                autoFocus={index === added}
                value={name}
                onChange={(typed) => onChange(withPairChanged(entry, entryKey, index, "name", typed))}
              />
              <ValueInput
                aria-label={`Value of ${noun} ${index + 1}`}
                placeholder={value === null ? "null: not passed on" : "value"}
                concealed={isSecret && !text.includes("${")}
                value={text}
                onChange={(typed) => onChange(withPairChanged(entry, entryKey, index, "value", typed))}
              />
              <IconButton
                icon={X}
                label={`Remove ${noun} ${index + 1}`}
                onClick={() => onChange(withoutPair(entry, entryKey, index))}
              />
            </div>
            {warning && <p className="warn wrap">{warning}</p>}
          </div>
        );
      })}
      <Button icon={Plus} tone="quiet" onClick={add}>
        Add {noun}
      </Button>
    </div>
  );
}

/** A slip that cannot be seen in the row itself. */
function warningAbout(pairs: Pair[], index: number): string | null {
  const { name = "", value } = pairs[index] ?? {};
  const text = textOf(value);
  if (name === "") return text === "" ? null : "This value needs a name.";
  if (pairs.findIndex((other) => other.name === name) < index) return `${name} is given twice.`;
  if (name !== name.trim()) return "This name begins or ends with a space.";
  if (/^ | $/.test(text)) return `The value of ${name} begins or ends with a space.`;
  return null;
}
