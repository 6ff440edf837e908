import { type ParseErrorCode, printParseErrorCode, visit } from "jsonc-parser";

/** A number that a double would round or respell, kept as it was written. */
class ExactNumber {
  constructor(readonly text: string) {}

  toString(): string {
    return this.text;
  }

  toJSON(): number {
    return Number(this.text);
  }
}

export type Json = null | boolean | number | ExactNumber | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };
type Parsed = { value: Json; error?: undefined } | { value?: undefined; error: string };

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
/** The start of a string, or a number with more digits or a greater exponent than a double is sure to hold. */
const QUOTE_OR_LONG_NUMBER = /"|-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d{3})[\d.eE+-]*/g;
const LARGE = 200_000;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber);
}

export function isNumber(value: unknown): value is number | ExactNumber {
  return typeof value === "number" || value instanceof ExactNumber;
}

// A server may put anything where the protocol asks for a string, a list or an object.
export const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const asList = (value: unknown): Json[] => (Array.isArray(value) ? value : []);
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});

/** `object[key]`, blind to what every object inherits, such as `constructor`. */
export function member(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

export function readNumber(text: string): number | ExactNumber | undefined {
  if (!NUMBER.test(text)) return undefined;
  return String(Number(text)) === text ? Number(text) : new ExactNumber(text);
}

/** Parses JSON, with comments and trailing commas allowed, and rounds no number. */
export function parseJson(text: string): Parsed {
  if (text.length > LARGE) {
    try {
      return { value: parseNatively(text) };
    } catch {
      // The slower parser takes comments, and knows the line.
    }
  }
  try {
    return { value: build(text) };
  } catch (error) {
    return { error: error instanceof SyntaxError ? error.message : "Nested too deeply" };
  }
}

/** The object that `text` holds, or an empty one. */
export function parseObject(text: string): JsonObject {
  return asObject(parseJson(text).value);
}

/** `JSON.parse`, which is many times as fast as `build`. A number that it would round passes through it in a box. */
function parseNatively(text: string): Json {
  const key = `exact ${Math.random()}`;
  const tokens = new RegExp(QUOTE_OR_LONG_NUMBER);
  let [boxed, copied] = ["", 0];
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') {
      tokens.lastIndex = endOfString(text, token.index);
    } else if (readNumber(token[0]) instanceof ExactNumber) {
      boxed += `${text.slice(copied, token.index)}{"${key}":"${token[0]}"}`;
      copied = tokens.lastIndex;
    }
  }
  const unbox = (value: Json): Json => {
    if (typeof value !== "object" || value === null) return value;
    const members = value as Record<string, Json>;
    if (key in members) return new ExactNumber(String(members[key]));
    for (const name of Object.keys(members)) members[name] = unbox(members[name] ?? null);
    return value;
  };
  return copied === 0 ? JSON.parse(text) : unbox(JSON.parse(boxed + text.slice(copied)));
}

/** The index after the string that begins at `start`. A pattern for this would overflow its stack on a long one. */
function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

function build(text: string): Json {
  const root: Json[] = [];
  const open: (Json[] | JsonObject)[] = [root];
  let key = "";
  const add = (value: Json) => {
    const parent = open.at(-1);
    if (Array.isArray(parent)) parent.push(value);
    // Assigning would turn a key named `__proto__` into a prototype.
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  };
  const begin = (container: Json[] | JsonObject) => {
    add(container);
    open.push(container);
  };
  visit(
    text,
    {
      onObjectBegin: () => begin({}),
      onArrayBegin: () => begin([]),
      onObjectEnd: () => void open.pop(),
      onArrayEnd: () => void open.pop(),
      onObjectProperty: (name) => void (key = name),
      onLiteralValue: (value, offset, length) =>
        add(typeof value === "number" ? (readNumber(text.slice(offset, offset + length)) ?? value) : value),
      onError: (code, _offset, _length, line, column) => {
        throw new SyntaxError(`Line ${line + 1}, column ${column + 1}: ${inWords(code)}`);
      },
    },
    { allowTrailingComma: true },
  );
  return root[0] ?? null;
}

function inWords(code: ParseErrorCode): string {
  return printParseErrorCode(code)
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase();
}

/** Writes JSON with every number as it was read. Members that are `undefined` are left out. */
export function writeJson(value: Json, layout: "compact" | "indented" = "compact", margin = ""): string {
  if (value instanceof ExactNumber) return value.text;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const indented = layout === "indented";
  const write = (child: Json) => writeJson(child, layout, indented ? `${margin}  ` : "");
  const parts = Array.isArray(value)
    ? value.map(write)
    : Object.entries(value).flatMap(([key, child]) =>
        child === undefined ? [] : `${JSON.stringify(key)}:${indented ? " " : ""}${write(child)}`,
      );
  const body = indented && parts.length ? `\n${margin}  ${parts.join(`,\n${margin}  `)}\n${margin}` : parts.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** Indents JSON for reading. Text that is large, or is not JSON, comes back as it is. */
export function indentJson(text: string): string {
  const { value } = text.length > LARGE ? {} : parseJson(text);
  return value === undefined ? text : writeJson(value, "indented");
}
