import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { asList, asObject, asText, type Json, type JsonObject, member, writeJson } from "../json/exact";
import { describeKinds, describeRule } from "./ruleWording";
import { lookUp } from "./shape";

/** What is wrong, by the JSON pointer of the field. The whole value's pointer is the empty string. */
export type ValidationErrors = ReadonlyMap<string, string>;

export const NO_ERRORS: ValidationErrors = new Map();

/** Each error is compared with all the others, and nobody reads more than this. */
const MAX_ERRORS = 300;

/** Keywords whose error only says that something inside failed. */
const WRAPPERS = [
  "properties",
  "patternProperties",
  "additionalProperties",
  "unevaluatedProperties",
  "items",
  "prefixItems",
  "additionalItems",
  "unevaluatedItems",
  "$ref",
  "$recursiveRef",
  "allOf",
  "anyOf",
  "oneOf",
  "not",
  "if",
  "dependentSchemas",
];

/** Keywords that say what kind of value is wanted. Each alternative of an `anyOf` gives such an error. */
const KINDS = ["type", "const", "enum"];

export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** The errors at `pointer` and inside it, each as a line that begins with its path from there. */
export function errorLines(errors: ValidationErrors, pointer = ""): string[] {
  const lines: string[] = [];
  for (const [at, message] of errors) {
    if (at === pointer) {
      lines.push(message);
    } else if (at.startsWith(`${pointer}/`)) {
      const keys = at.slice(pointer.length + 1).split("/");
      lines.push(`${keys.map(unescapeKey).join(".")}: ${message}`);
    }
  }
  return lines;
}

function unescapeKey(segment: string): string {
  return segment.replaceAll("~1", "/").replaceAll("~0", "~");
}

/** A broken schema accepts every value. The validator generates no code, since the page's policy forbids `eval`. */
export function validate(schema: Json, value: Json): ValidationErrors {
  const schemaText = writeJson(schema);
  // Only in draft 4 is an exclusive bound a flag and not a number.
  const draft = /"exclusiveM(in|ax)imum":(true|false)/.test(schemaText) ? "4" : "2020-12";
  try {
    const validator = new Validator(JSON.parse(schemaText), draft, false);
    const { valid, errors } = validator.validate(JSON.parse(writeJson(value)));
    const causes = errors.filter(({ keyword }) => !WRAPPERS.includes(keyword)).slice(0, MAX_ERRORS);
    const messages = new Map<string, string>();
    for (const error of causes) {
      if (isRedundant(error, causes, schema)) continue;
      const [pointer, message] = describe(error, causes, schema);
      if (!messages.has(pointer)) messages.set(pointer, message);
    }
    if (!valid && messages.size === 0) messages.set("", "The schema does not allow these values together");
    return messages;
  } catch {
    return NO_ERRORS;
  }
}

/**
 * Whether an error only repeats, less clearly, what another error says.
 * The keyword "false" marks a forbidden property.
 */
function isRedundant(error: OutputUnit, all: OutputUnit[], root: Json): boolean {
  const { keyword, instanceLocation } = error;
  const atOrInside = all.filter(
    (other) => other !== error && `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`),
  );
  // A property that fails its own schema is also reported as an additional one.
  if (keyword === "false") return atOrInside.some((other) => other.keyword !== "false");
  if (keyword !== "type") return false;
  const others = atOrInside.filter((other) => other.keyword !== "false");
  if (schemaOf(error, root).type === "null") return others.length > 0;
  // Any error but one about the kind of this value means that some alternative accepted its type.
  return others.some((other) => other.instanceLocation !== instanceLocation || !KINDS.includes(other.keyword));
}

/** Words the validator's error for a form, and gives the field beside which it belongs. */
function describe(error: OutputUnit, all: OutputUnit[], root: Json): [pointer: string, message: string] {
  const { keyword, instanceLocation } = error;
  const pointer = decodeURI(instanceLocation.slice(1));
  if (keyword === "required") return [pointerTo(pointer, /"(.*)"/s.exec(error.error)?.[1] ?? ""), "Required"];
  const dependency = /^Instance has "(.*)" but does not have "(.*)"/s.exec(error.error);
  if (dependency) return [pointerTo(pointer, dependency[2] ?? ""), `Required together with ${dependency[1]}`];
  if (KINDS.includes(keyword)) {
    const alike = all.filter((other) => other.instanceLocation === instanceLocation && KINDS.includes(other.keyword));
    return [pointer, describeKinds(alike.map((other) => schemaOf(other, root)))];
  }
  return [pointer, describeRule(keyword, schemaOf(error, root))];
}

/** The schema that holds the keyword which failed. The validator's errors do not have a keyword's value. */
function schemaOf({ keywordLocation }: OutputUnit, root: Json): JsonObject {
  let found: Json | undefined = root;
  for (const segment of keywordLocation.split("/").slice(1, -1)) {
    const key = unescapeKey(decodeURI(segment));
    const child: Json | undefined = Array.isArray(found) ? asList(found)[Number(key)] : member(asObject(found), key);
    const reference: string | undefined = key === "$ref" ? asText(child) : undefined;
    found = reference === undefined ? child : lookUp(reference, root);
  }
  return asObject(found);
}
