import { Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../controls/Button";
import { GrowingInput } from "../controls/inputs";
import { asList, type Json } from "../json/exact";
import { type Binding, textOf } from "./bindEntry";

type Props = Binding & { noun: string };

/** One box for each item, so that none is ever joined to another or split at a space. */
export function ListRows({ noun, value, onChange }: Props) {
  const items = asList(value);
  const [added, setAdded] = useState<number>();
  const change = (next: Json[]) => onChange(next.length > 0 ? next : undefined);
  const insert = (index: number) => {
    setAdded(index);
    change(items.toSpliced(index, 0, ""));
  };
  return (
    <div className="stack entry-rows">
      {items.map((item, index) => (
        // The new row gets a new key, because `autoFocus` works only when an element is mounted.
        <div key={index === added ? `added-${index}` : index} className="row">
          <GrowingInput
            className="mono grow"
            aria-label={`${noun} ${index + 1}`}
            placeholder="empty"
            autoFocus={index === added}
            value={textOf(item)}
            onChange={(text) => change(items.with(index, text))}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || event.metaKey) return;
              event.preventDefault();
              insert(index + 1);
            }}
          />
          <IconButton
            icon={X}
            label={`Remove ${noun} ${index + 1}`}
            onClick={() => change(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button icon={Plus} tone="quiet" onClick={() => insert(items.length)}>
        Add {noun}
      </Button>
    </div>
  );
}
