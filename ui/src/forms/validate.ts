import { type OutputUnit, Validator } from "@cfworker/json-schema";
import { type Json, writeJson } from "../json/exact";

/** What is wrong, by the JSON pointer of the field. The whole value's pointer is the empty string. */
export type Faults = ReadonlyMap<string, string>;

export const NO_FAULTS: Faults = new Map();

/** Keywords whose error only says that something inside failed. */
const WRAPPERS = [
  "properties",
  "items",
  "prefixItems",
  "$ref",
  "allOf",
  "anyOf",
  "oneOf",
  "additionalProperties",
  "not",
];

export function pointerTo(parent: string, key: string | number): string {
  return `${parent}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
}

/** Checks a value with an interpreter, not generated code. A schema that is itself broken finds no fault. */
export function validate(schema: Json, value: Json): Faults {
  const schemaText = writeJson(schema);
  const draft = /"exclusiveM(in|ax)imum":(true|false)/.test(schemaText) ? "4" : "2020-12";
  try {
    const { valid, errors } = new Validator(JSON.parse(schemaText), draft, false).validate(
      JSON.parse(writeJson(value)),
    );
    const faults = new Map<string, string>();
    for (const [pointer, message] of errors.filter((error) => !isNoise(error, errors)).map(describe)) {
      if (!faults.has(pointer)) faults.set(pointer, message);
    }
    return valid || faults.size > 0 ? faults : new Map([["", "Does not match the schema"]]);
  } catch {
    return NO_FAULTS;
  }
}

function isNoise({ keyword, error, instanceLocation }: OutputUnit, all: OutputUnit[]): boolean {
  if (WRAPPERS.includes(keyword) || error.endsWith('Expected "null".')) return true;
  // A fault inside a value means that some alternative took its type.
  if (keyword === "type") return all.some((other) => other.instanceLocation.startsWith(`${instanceLocation}/`));
  // A property that fails its own schema is also reported as an additional one.
  const failsOtherwise = (other: OutputUnit) =>
    other.keyword !== "false" && `${other.instanceLocation}/`.startsWith(`${instanceLocation}/`);
  return keyword === "false" && all.some(failsOtherwise);
}

function describe({ keyword, error, instanceLocation }: OutputUnit): [pointer: string, message: string] {
  const pointer = decodeURI(instanceLocation.slice(1));
  if (keyword === "required") return [pointerTo(pointer, /"(.*)"/s.exec(error)?.[1] ?? ""), "Required"];
  if (keyword === "type") return [pointer, error.slice(error.indexOf("Expected")).replace(/[".]/g, "")];
  if (keyword === "false") return [pointer, "Not in the schema"];
  return [pointer, error.replace(/^Instance/, "The value")];
}
