// The controls into which a value is typed.

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ClipboardEvent, type KeyboardEvent, useState } from "react";
import { shortcutLabel } from "../actions/shortcuts";
import { GrowingInput, SecretInput, TextInput } from "../controls/inputs";
import { asText, type Json, parseJson, writeJson } from "../json/exact";
import { readTypedNumber } from "./typedNumber";

type InputProps<T> = {
  id: string;
  placeholder?: string;
  "aria-invalid": boolean;
  value: T;
  onChange: (value: T) => void;
};

/** A field of one line, until Shift and Enter or a paste gives it more. Enter alone is mostly pressed out of habit. */
export function LinesInput(props: InputProps<string> & { className?: string }) {
  const [refusedEnter, setRefusedEnter] = useState(false);
  const hasLineBreak = props.value.includes("\n");
  const refuseEnter = (event: KeyboardEvent) => {
    const hasModifier = event.shiftKey || event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || hasModifier || hasLineBreak || event.nativeEvent.isComposing) return;
    event.preventDefault();
    setRefusedEnter(true);
  };
  return (
    <>
      <GrowingInput {...props} onKeyDown={refuseEnter} />
      <div role="status" className="faint field-hint">
        {refusedEnter && !hasLineBreak && `${shortcutLabel("shift+enter")} starts a new line.`}
        {/^[^\n]*\n$/.test(props.value) && "This ends with a line break, which is sent too."}
      </div>
    </>
  );
}

/** A password field drops line breaks, so a key of several lines gets a field that is concealed by its style. */
export function ConcealedInput(props: InputProps<string>) {
  if (props.value.includes("\n")) return <GrowingInput {...props} className="field-concealed" />;
  return <SecretInput {...props} onPaste={(event) => pasteWithLineBreaks(event, props)} />;
}

/** An `<input>` would turn the line breaks of a pasted text into spaces. */
function pasteWithLineBreaks(event: ClipboardEvent<HTMLInputElement>, { value, onChange }: InputProps<string>): void {
  const pasted = event.clipboardData.getData("text/plain").replaceAll("\r\n", "\n");
  if (!pasted.trim().includes("\n")) return;
  event.preventDefault();
  const { selectionStart, selectionEnd } = event.currentTarget;
  onChange(value.slice(0, selectionStart ?? 0) + pasted + value.slice(selectionEnd ?? 0));
}

type Spelling = { read: (text: string) => Json | undefined; write: (value: Json | undefined) => string };

/** The text of a value. What was typed is shown, spelled as it was, for as long as it still means that value. */
function useTypedText({ value, onChange }: InputProps<Json | undefined>, { read, write }: Spelling) {
  const [typed, setTyped] = useState("");
  return {
    value: write(read(typed)) === write(value) ? typed : write(value),
    onChange: (text: string) => {
      setTyped(text);
      onChange(read(text));
    },
  };
}

const NUMBER_SPELLING: Spelling = {
  // Text that is not a number yet, such as "-", is held as a string.
  read: (text) => readTypedNumber(text) ?? (text || undefined),
  write: (value) => String(value ?? ""),
};

export function NumberInput(props: InputProps<Json | undefined>) {
  return <TextInput {...props} {...useTypedText(props, NUMBER_SPELLING)} inputMode="decimal" />;
}

const JSON_SPELLING: Spelling = {
  read: (text) => {
    const parsed = parseJson(text);
    return parsed.error ? text || undefined : parsed.value;
  },
  write: (value) => (value === undefined ? "" : writeJson(value)),
};

/** Takes JSON, and anything that is not JSON as a string. */
export function JsonInput(props: InputProps<Json | undefined>) {
  const text = useTypedText(props, JSON_SPELLING);
  const hasCarriageReturn = asText(props.value)?.includes("\r");
  const isBrokenJson = asText(props.value) === text.value && /^\s*[{["]/.test(text.value);
  return (
    <>
      <LinesInput {...props} {...text} className="mono" />
      {hasCarriageReturn && (
        <p className="faint">It has a carriage return, so it is shown as JSON. Type inside the quotes.</p>
      )}
      {isBrokenJson && (
        <p className="warn">This is not valid JSON, so it would be sent as text, with any quotes and backslashes.</p>
      )}
    </>
  );
}

type SuggestionsProps = InputProps<string> & { suggest: (text: string) => Promise<string[]> };

export function InputWithSuggestions({ suggest, ...input }: SuggestionsProps) {
  const [focused, setFocused] = useState(false);
  const { data: suggestions } = useQuery({
    queryKey: ["suggestions", input.id, input.value],
    queryFn: () => suggest(input.value),
    // A request for suggestions starts an idle server, and only looking at a form must not do that.
    enabled: focused,
    placeholderData: keepPreviousData,
    staleTime: 0,
    gcTime: 0,
  });
  // Only an `<input>` can have suggestions, and it cannot hold a line break.
  if (input.value.includes("\n")) return <LinesInput {...input} />;
  const list = `${input.id}-suggestions`;
  return (
    <>
      <TextInput
        {...input}
        list={list}
        onPaste={(event) => pasteWithLineBreaks(event, input)}
        onFocus={() => setFocused(true)}
        onBlur={() => setFocused(false)}
      />
      <datalist id={list}>
        {suggestions?.map((suggestion, index) => (
          <option key={index} value={suggestion} />
        ))}
      </datalist>
    </>
  );
}
