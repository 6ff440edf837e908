// What a broken rule of a JSON Schema is called in a form.

import { asList, asText, type Json, type JsonObject, writeJson } from "../json/exact";
import { counted } from "../text/quantities";
import { shorten } from "../text/untrusted";

const FALLBACK = "The schema does not allow this value";
const MAX_MESSAGE_LENGTH = 300;

const TYPES = new Map([
  ["string", "text"],
  ["integer", "a whole number"],
  ["number", "a number"],
  ["boolean", "true or false"],
  ["array", "a list, such as [1, 2]"],
  ["object", 'an object, such as {"key": "value"}'],
]);

const FORMATS = new Map([
  ["date", "a date, such as 2030-01-31"],
  ["time", "a time with its zone, such as 14:30:00Z"],
  ["date-time", "a date and time with its zone, such as 2030-01-31T14:30:00Z"],
  ["duration", "a duration, such as PT1H30M"],
  ["email", "an email address, such as name@example.com"],
  ["uri", "a full address, such as https://example.com/page"],
  ["url", "a web address, such as https://example.com/page"],
  ["uri-reference", "an address or a path, with no spaces"],
  ["hostname", "a host name, such as example.com"],
  ["ipv4", "an IPv4 address, such as 192.0.2.1"],
  ["ipv6", "an IPv6 address, such as 2001:db8::1"],
  ["uuid", "a UUID, such as 123e4567-e89b-12d3-a456-426614174000"],
  ["regex", "a regular expression"],
]);

/** Says which types and constants are wanted, given the schema of each alternative. */
export function describeKinds(schemas: JsonObject[]): string {
  const kinds = new Set(schemas.flatMap(kindsOf));
  // A field that may be null is simply optional to most people.
  if (kinds.size > 1) kinds.delete("null");
  if (kinds.size === 0) return FALLBACK;
  return shorten(`Must be ${new Intl.ListFormat("en", { type: "disjunction" }).format(kinds)}`, MAX_MESSAGE_LENGTH);
}

function kindsOf(schema: JsonObject): string[] {
  if (schema.const !== undefined) return [writeJson(schema.const)];
  if (schema.enum !== undefined) return asList(schema.enum).map((value) => writeJson(value));
  const types: Json[] = Array.isArray(schema.type) ? schema.type : [schema.type ?? null];
  return types.flatMap((type) => asText(type) ?? []).map((type) => TYPES.get(type) ?? type);
}

/** Says what `keyword` of `schema` asks for. */
export function describeRule(keyword: string, schema: JsonObject): string {
  if (keyword === "false") return "The server does not expect this";
  if (schema[keyword] === undefined) return FALLBACK;
  const limit = String(schema[keyword]);
  const count = (noun: string) => counted(Number(limit), noun);
  switch (keyword) {
    case "minimum":
      return schema.exclusiveMinimum === true ? `Must be more than ${limit}` : `Must be at least ${limit}`;
    case "maximum":
      return schema.exclusiveMaximum === true ? `Must be less than ${limit}` : `Must be at most ${limit}`;
    case "exclusiveMinimum":
      return `Must be more than ${limit}`;
    case "exclusiveMaximum":
      return `Must be less than ${limit}`;
    case "multipleOf":
      return `Must be a multiple of ${limit}`;
    case "minLength":
      return `Must have at least ${count("character")}`;
    case "maxLength":
      return `Must have at most ${count("character")}`;
    case "minItems":
      return `Must have at least ${count("item")}`;
    case "maxItems":
      return `Must have at most ${count("item")}`;
    case "minProperties":
      return `Must have at least ${count("key")}`;
    case "maxProperties":
      return `Must have at most ${count("key")}`;
    case "uniqueItems":
      return "Must not have the same item twice";
    case "propertyNames":
      return "Has a key that is not allowed";
    case "pattern":
      return shorten(`Must match the pattern ${limit}`, MAX_MESSAGE_LENGTH);
    case "format":
      return `Must be ${FORMATS.get(limit) ?? `written as a ${limit}`}`;
    default:
      return FALLBACK;
  }
}
