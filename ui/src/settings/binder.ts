import { asText, type Json, writeJson } from "../json/exact";
import { type Entry, field, withFields } from "./entry";

export type EntryProps = { entry: Entry; onChange: (text: string) => void };

export const textOf = (value: Json | undefined) => (value == null ? "" : (asText(value) ?? writeJson(value)));

/** The `value` and `onChange` of a control for one key. Emptying the control removes the key. */
export function binder({ entry, onChange }: EntryProps) {
  const json = (key: string) => ({
    value: field(entry, key),
    onChange: (value: Json | undefined) => onChange(withFields(entry, { [key]: value })),
  });
  const text = (key: string) => ({
    value: textOf(field(entry, key)),
    onChange: (value: string) => json(key).onChange(value || undefined),
  });
  // The usual value shows as the empty option, which is not written to the entry.
  const choice = (key: string, usual: string) => ({ ...text(key), value: text(key).value.replace(usual, "") });
  return { json, text, choice };
}
