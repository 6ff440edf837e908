import { printParseErrorCode, visit } from "jsonc-parser";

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
/** Lines and columns count from 1. */
type Position = { line: number; column: number };
type Parsed =
  { value: Json; error?: undefined; position?: undefined } | { value?: undefined; error: string; position?: Position };

class JsonSyntaxError extends Error {
  constructor(
    cause: string,
    readonly position: Position,
  ) {
    super(`Line ${position.line}, column ${position.column}: ${cause}`);
  }
}

const SYNTAX_ERRORS: Record<ReturnType<typeof printParseErrorCode>, string> = {
  InvalidSymbol: 'this is not JSON. Put text and keys in straight double quotes (")',
  InvalidNumberFormat: "this is not a number",
  PropertyNameExpected: "a key in double quotes is missing",
  ValueExpected: "a value is missing",
  ColonExpected: "a colon is missing",
  CommaExpected: "a comma is missing before this",
  CloseBraceExpected: "a closing } is missing",
  CloseBracketExpected: "a closing ] is missing",
  EndOfFileExpected: "there is more text after the end",
  InvalidCommentToken: "a comment is not allowed here",
  UnexpectedEndOfComment: "a comment has no closing */",
  UnexpectedEndOfString: "a closing quote is missing",
  UnexpectedEndOfNumber: "this number is not complete",
  InvalidUnicode: "\\u needs four hexadecimal digits. For a backslash, type two",
  InvalidEscapeCharacter: "a backslash must be typed twice",
  InvalidCharacter: "a tab or other control character must be escaped, as in \\t",
  "<unknown ParseErrorCode>": "this is not JSON",
};

const NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/;
/** Matches a number with more digits, or a greater exponent, than a double is sure to hold. */
const LONG_NUMBER = /\d[\d.]{15}|\d[eE][+-]?\d{3}/;
/** From this length on, parsing or indenting a text takes long enough for the user to notice. */
const LARGE_TEXT_LENGTH = 200_000;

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

/** Like `object[key]`, but ignores what every object inherits, such as `constructor`. */
export function member(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** The number that `text` spells in JSON, if it is one. */
export function readNumber(text: string): number | ExactNumber | undefined {
  if (!NUMBER.test(text)) return undefined;
  return String(Number(text)) === text ? Number(text) : new ExactNumber(text);
}

/** Parses JSON, with comments and trailing commas allowed, and rounds no number. */
export function parseJson(text: string): Parsed {
  // The window is frozen while it parses. On 20 MB of small objects `JSON.parse` is about three times as fast as
  // `parseExactly`, which takes two seconds. So a large text takes the quick way if no number in it can be rounded.
  if (text.length > LARGE_TEXT_LENGTH && !LONG_NUMBER.test(text)) {
    try {
      return { value: JSON.parse(text) };
    } catch {
      // `parseExactly` allows comments, and names the line of an error.
    }
  }
  try {
    return { value: parseExactly(text) };
  } catch (error) {
    if (error instanceof JsonSyntaxError) return { error: error.message, position: error.position };
    return { error: "Nested too deeply" };
  }
}

/** The object that `text` holds, or an empty one. */
export function parseObject(text: string): JsonObject {
  return asObject(parseJson(text).value);
}

function parseExactly(text: string): Json {
  const root: Json[] = [];
  // The arrays and objects that have begun and not yet ended, outermost first.
  const open: (Json[] | JsonObject)[] = [root];
  let key = "";
  const add = (value: Json) => {
    const parent = open.at(-1);
    if (Array.isArray(parent)) {
      parent.push(value);
    } else {
      // Assigning would turn a key named `__proto__` into a prototype.
      Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
    }
  };
  const begin = (container: Json[] | JsonObject) => {
    add(container);
    open.push(container);
  };
  const end = () => {
    open.pop();
  };
  visit(
    text,
    {
      onObjectBegin: () => begin({}),
      onArrayBegin: () => begin([]),
      onObjectEnd: end,
      onArrayEnd: end,
      onObjectProperty: (name) => {
        key = name;
      },
      onLiteralValue: (value, offset, length) => {
        if (typeof value === "number") add(readNumber(text.slice(offset, offset + length)) ?? value);
        else add(value);
      },
      onError: (code, _offset, _length, line, column) => {
        throw new JsonSyntaxError(SYNTAX_ERRORS[printParseErrorCode(code)], { line: line + 1, column: column + 1 });
      },
    },
    { allowTrailingComma: true },
  );
  return root[0] ?? null;
}

/** Writes JSON with every number as it was read. Members that are `undefined` are left out. */
export function writeJson(value: Json, layout: "compact" | "indented" = "compact", margin = ""): string {
  if (value instanceof ExactNumber) return value.text;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const isIndented = layout === "indented";
  const innerMargin = isIndented ? `${margin}  ` : "";
  const colon = isIndented ? ": " : ":";

  const parts: string[] = [];
  if (Array.isArray(value)) {
    for (const item of value) parts.push(writeJson(item, layout, innerMargin));
  } else {
    for (const [key, child] of Object.entries(value)) {
      if (child !== undefined) parts.push(JSON.stringify(key) + colon + writeJson(child, layout, innerMargin));
    }
  }

  const spansLines = isIndented && parts.length > 0;
  const body = spansLines ? `\n${innerMargin}${parts.join(`,\n${innerMargin}`)}\n${margin}` : parts.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** Indents JSON for reading. Text that is large, or is not JSON, comes back as it is. */
export function indentJson(text: string): string {
  if (text.length > LARGE_TEXT_LENGTH) return text;
  const { value } = parseJson(text);
  return value === undefined ? text : writeJson(value, "indented");
}
