import { X } from "lucide-react";
import { Button, IconButton } from "../controls/Button";
import { hasContent, useUndoableRemoval } from "./removal";
import type { ControlProps } from "./ScalarControl";

type Props = ControlProps & {
  label: string;
  /** What is said beside the label, such as the type. */
  facts: string[];
  required: boolean;
  /** The values that an empty control cannot tell from a field that is not sent. */
  blanks: ("" | null)[];
  /** The buttons stand before the control, so Tab passes them by, and Shift and Tab from the control reaches them. */
  hasFocusWithin: boolean;
};

/** A field's label, and the buttons that send it as empty text, as null, or not at all. */
export function FieldHead({ id, name, value, onChange, label, facts, required, blanks, hasFocusWithin }: Props) {
  const offerUndo = useUndoableRemoval({ value, onChange });
  const tabIndex = hasFocusWithin ? 0 : -1;
  const leaveOut = () => {
    onChange(undefined);
    offerUndo(name, value);
  };
  const offeredBlanks = hasContent(value) ? [] : blanks;
  const isChosenBlank = blanks.some((blank) => blank === value);
  return (
    <div className="row field-head">
      <label htmlFor={id} className="clip" title={label}>
        {label}
      </label>
      <span className="faint clip grow">{facts.join(" · ")}</span>
      {offeredBlanks.map((blank) => {
        const description = `Send ${blank === null ? "null" : "empty text"} as ${name}`;
        return (
          <Button
            key={String(blank)}
            tone="quiet"
            className="field-blank"
            aria-label={description}
            title={description}
            aria-pressed={value === blank}
            tabIndex={tabIndex}
            onClick={() => onChange(value === blank ? undefined : blank)}
          >
            {blank === null ? "Send null" : "Send empty"}
          </Button>
        );
      })}
      {!required && value !== undefined && !isChosenBlank && (
        <IconButton icon={X} label={`Leave out ${name}`} tabIndex={tabIndex} onClick={leaveOut} />
      )}
    </div>
  );
}
