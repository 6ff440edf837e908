import { applyEdits, modify } from "jsonc-parser";
import { isObject, type Json, type JsonObject, parseJson } from "../json/exact";

/** A server's entry as JSONC text. The form edits the text itself, so comments and unknown keys stay. */
export type Entry = { text: string; fields: JsonObject; error?: string };

export function readEntry(text: string): Entry {
  const { value, error } = parseJson(text);
  return isObject(value) ? { text, fields: value } : { text, fields: {}, error: error ?? "An entry must be an object" };
}

/** The key as this entry spells it: camelCase is read too, and `type` is another name for `transport`. */
export function spelling({ fields }: Entry, key: string): string {
  const other = key === "transport" ? "type" : key.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
  return fields[key] === undefined && fields[other] !== undefined ? other : key;
}

export function field(entry: Entry, key: string): Json | undefined {
  return entry.fields[spelling(entry, key)];
}

/** The entry's text with these keys set. `undefined` removes a key. */
export function withFields(entry: Entry, changes: JsonObject): string {
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  return Object.entries(changes).reduce((text, [key, value]) => {
    const edited = applyEdits(text, modify(text, [spelling(entry, key)], value, options));
    // Removing the only key leaves its trailing comma behind.
    return /^\s*\{\s*,\s*\}\s*$/.test(edited) ? "{}" : edited;
  }, entry.text);
}

export function isRemote(entry: Entry): boolean {
  const transport = field(entry, "transport");
  if (transport !== undefined) return transport !== "stdio";
  return entry.fields.command === undefined && entry.fields.url !== undefined;
}

/** An entry cut from servers.json, without the indentation that it had there. */
export function outdent(text: string): string {
  const margin = /\n([ \t]*)\}$/.exec(text)?.[1] ?? "";
  return text.replaceAll("\r\n", "\n").replaceAll(`\n${margin}`, "\n");
}
