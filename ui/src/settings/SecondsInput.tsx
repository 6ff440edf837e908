import { useState } from "react";
import { TextInput } from "../controls/inputs";
import { type Binding, textOf } from "./bindEntry";

/** Text that is no number is kept as it is, so that saving refuses it and nothing else is saved in its place. */
function secondsOf(typed: string): number | string | undefined {
  if (typed.trim() === "") return undefined;
  const digits = /^\s*(\d+\.?\d*|\.\d+)\s*s?\s*$/.exec(typed)?.[1];
  return digits === undefined ? typed : Number(digits);
}

export function SecondsInput({ id, placeholder, value, onChange }: Binding & { id: string; placeholder: string }) {
  // The number would respell "1." or ".5" in the middle of typing.
  const [typed, setTyped] = useState("");
  const shown = secondsOf(typed) === value ? typed : textOf(value);
  const change = (text: string) => {
    setTyped(text);
    onChange(secondsOf(text));
  };
  return (
    <div className="row entry-seconds">
      <TextInput
        id={id}
        inputMode="decimal"
        aria-invalid={typeof value === "string"}
        placeholder={placeholder}
        value={shown}
        onChange={change}
      />
      <span className="faint">seconds</span>
    </div>
  );
}
