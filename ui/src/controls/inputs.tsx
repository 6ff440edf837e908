import { ChevronDown, Eye, EyeOff, Search } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { IconButton } from "./Button";

/** Keeps the system from correcting commands, keys and JSON. */
export const VERBATIM = { spellCheck: false, autoCorrect: "off", autoCapitalize: "off", autoComplete: "off" };

/** The props of an element, but with an `onChange` that gets the new value in place of an event. */
type Controlled<Tag extends "input" | "textarea" | "select", T = string> = Omit<
  ComponentProps<Tag>,
  "value" | "onChange"
> & { value: T; onChange: (value: T) => void };

export function TextInput({ onChange, className = "", ...rest }: Controlled<"input">) {
  return <input {...VERBATIM} className={`input ${className}`} onChange={(e) => onChange(e.target.value)} {...rest} />;
}

/** Looks like one line until it holds more. An `<input>` would drop the line breaks of its value. */
export function GrowingInput({ onChange, className = "", ...rest }: Controlled<"textarea">) {
  // The CSS sizes the box by a hidden copy of the text.
  // The start is enough for that, since the box has a greatest height.
  return (
    <div className={`growing ${className}`} data-value={rest.value.slice(0, 2000)}>
      <textarea {...VERBATIM} className="input" rows={1} onChange={(e) => onChange(e.target.value)} {...rest} />
    </div>
  );
}

export function SecretInput({ concealed = true, ...rest }: Controlled<"input"> & { concealed?: boolean }) {
  const [revealed, setRevealed] = useState(false);
  return (
    <div className="adorned grow">
      <TextInput type={concealed && !revealed ? "password" : "text"} {...rest} />
      {concealed && (
        <IconButton
          icon={revealed ? EyeOff : Eye}
          label={revealed ? "Hide value" : "Show value"}
          onClick={() => setRevealed(!revealed)}
        />
      )}
    </div>
  );
}

/** Whoever presses Mod Enter in a filter means what they are looking for, and not the call that is still open. */
function keepEnterFromShortcuts(event: KeyboardEvent): void {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.preventDefault();
}

export function FilterInput({ label, ...rest }: Controlled<"input"> & { label: string }) {
  return (
    <div className="filter grow" onKeyDown={keepEnterFromShortcuts}>
      <Search />
      <TextInput
        aria-label={label}
        placeholder={label}
        onKeyUp={(event) => {
          if (event.key === "Escape") rest.onChange("");
        }}
        {...rest}
      />
    </div>
  );
}

/** Whether `text` holds every word of a filter. */
export function matchesFilter(text: string, filter: string): boolean {
  const lower = text.toLowerCase();
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => lower.includes(word));
}

type Options<T extends string> = readonly (readonly [value: T, label: string])[];

/** A value that is none of the options is shown as an extra option, so that a hand-written setting is not lost. */
export function Select<T extends string>(props: Controlled<"select", T> & { options: Options<T> }) {
  const { options, onChange, ...rest } = props;
  const known = options.some(([value]) => value === rest.value);
  return (
    <div className="select">
      <select className="input" onChange={(event) => onChange(event.target.value as T)} {...rest}>
        {!known && <option>{rest.value}</option>}
        {options.map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </div>
  );
}

type SegmentedProps<T extends string> = { label: string; options: Options<T>; value: T; onChange: (value: T) => void };

/** A row of buttons of which one is pressed. */
export function Segmented<T extends string>({ label, options, value, onChange }: SegmentedProps<T>) {
  return (
    <div className="segmented" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </div>
  );
}

export function Switch({ value, onChange, ...rest }: Controlled<"input", boolean>) {
  return (
    <input
      type="checkbox"
      role="switch"
      className="switch"
      checked={value}
      onChange={(event) => onChange(event.target.checked)}
      {...rest}
    />
  );
}

export function Checkbox({ value, onChange, children, ...rest }: Controlled<"input", boolean>) {
  return (
    <label className="row">
      <input type="checkbox" checked={value} onChange={(event) => onChange(event.target.checked)} {...rest} />
      {children}
    </label>
  );
}

type SettingProps = { label: string; note?: ReactNode; wide?: boolean; children: (id: string) => ReactNode };

/** A row of a settings card: a label on the left and a control on the right. `wide` makes room for a text field. */
export function Setting({ label, note, wide, children }: SettingProps) {
  const id = useId();
  return (
    <div className={wide ? "setting setting-wide" : "setting"}>
      <div>
        <label htmlFor={id}>{label}</label>
        {note && <p className="faint">{note}</p>}
      </div>
      <div>{children(id)}</div>
    </div>
  );
}
