import { type ClipboardEvent, useState } from "react";
import { GrowingInput, SecretInput } from "../controls/inputs";

type Props = {
  id?: string;
  "aria-label"?: string;
  "aria-describedby"?: string;
  placeholder?: string;
  concealed: boolean;
  value: string;
  onChange: (value: string) => void;
};

/** A field for a value that may be a secret, and may have several lines, as a private key does. */
export function ValueInput({ concealed, ...control }: Props) {
  const [hasPastedLines, setHasPastedLines] = useState(false);
  if (hasPastedLines || control.value.includes("\n")) {
    return <GrowingInput className="mono grow" autoFocus={hasPastedLines} {...control} />;
  }
  // An `<input>` would turn the line breaks of a paste into spaces.
  const keepLineBreaks = (event: ClipboardEvent<HTMLInputElement>) => {
    const pasted = event.clipboardData.getData("text").replaceAll("\r\n", "\n");
    if (!pasted.trim().includes("\n")) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    setHasPastedLines(true);
    control.onChange(value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? value.length));
  };
  return <SecretInput className="mono" concealed={concealed} onPaste={keepLineBreaks} {...control} />;
}
