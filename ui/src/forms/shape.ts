import {
  asList,
  asObject,
  asText,
  isNumber,
  isObject,
  type Json,
  type JsonObject,
  member,
  writeJson,
} from "../json/exact";
import { readTypedNumber } from "./typedNumber";

export type Option = { value: Json; label: string };

/**
 * The control that a schema calls for. `choice` picks one option, and `choices` any number of them.
 * The schemas of properties and items stay unread until they are shown, so a recursive schema does not loop.
 */
export type Shape = { schema: JsonObject } & (
  | { kind: "text" | "number" | "boolean" | "json" }
  | { kind: "choice"; options: Option[] }
  | { kind: "choices"; options: Option[] }
  | { kind: "object"; properties: JsonObject; required: string[] }
  | { kind: "list"; items: Json }
  | { kind: "union"; variants: Shape[] }
);

/** Reading one field follows at most this many references and combinations, because a schema can loop. */
const MAX_STEPS = 400;
/** Below this depth a value is edited as JSON. */
export const MAX_DEPTH = 8;

/** A schema can require itself, so only this many levels of required objects get an initial value. */
const MAX_INITIAL_DEPTH = 3;

type Reader = { root: Json; stepsLeft: number };

/** `root` is the whole schema, in which a `$ref` is looked up. */
export function shapeOf(schema: Json | undefined, root: Json): Shape {
  return read(schema, { root, stepsLeft: MAX_STEPS });
}

function read(source: Json | undefined, reader: Reader): Shape {
  const schema = flatten(source, reader);
  if (reader.stepsLeft <= 0) return { schema, kind: "json" };
  const options = optionsOf(schema);
  if (options.length > 0) return { schema, kind: "choice", options };

  const alternatives = alternativesOf(schema, reader);
  if (alternatives.length > 0) {
    const variants = alternatives.map((alternative) => read(alternative, reader));
    if (variants.length === 1) return variants[0] as Shape;
    if (variants.every((variant) => variant.kind === "choice")) {
      return { schema, kind: "choice", options: variants.flatMap((variant) => variant.options) };
    }
    return { schema, kind: "union", variants };
  }

  switch (typeOf(schema)) {
    case "string":
      return { schema, kind: "text" };
    case "number":
    case "integer":
      return { schema, kind: "number" };
    case "boolean":
      return { schema, kind: "boolean" };
    case "object": {
      const properties = asObject(schema.properties);
      const required = asList(schema.required).flatMap((name) => asText(name) ?? []);
      if (Object.keys(properties).length === 0) return { schema, kind: "json" };
      return { schema, kind: "object", properties, required };
    }
    case "array": {
      if (Array.isArray(schema.items) || schema.prefixItems) return { schema, kind: "json" };
      const item = read(schema.items, reader);
      if (item.kind === "choice") return { schema, kind: "choices", options: item.options };
      return { schema, kind: "list", items: schema.items ?? {} };
    }
    default:
      return { schema, kind: "json" };
  }
}

/** The schema's type, or else the type that its other keywords imply. */
function typeOf(schema: JsonObject): Json | undefined {
  if (schema.type != null) return schema.type;
  if (schema.properties) return "object";
  if (schema.items) return "array";
  return undefined;
}

/** The schema with its `$ref` and `allOf` folded in. */
function flatten(source: Json | undefined, reader: Reader): JsonObject {
  const { $ref, allOf, ...own } = asObject(source);
  if (reader.stepsLeft <= 0) return own;
  reader.stepsLeft -= 1;
  const referenced = typeof $ref === "string" ? [lookUp($ref, reader.root)] : [];
  const bases = [...referenced, ...asList(allOf)];
  return [...bases.map((base) => flatten(base, reader)), own].reduce(merge);
}

function merge(base: JsonObject, over: JsonObject): JsonObject {
  const merged = { ...base, ...over };
  if (base.properties) merged.properties = { ...asObject(base.properties), ...asObject(over.properties) };
  if (base.required) merged.required = [...asList(base.required), ...asList(over.required)];
  return merged;
}

/** Follows a pointer within the tool's own schema. Nothing is ever fetched. */
export function lookUp(reference: string, root: Json): Json | undefined {
  if (reference !== "#" && !reference.startsWith("#/")) return undefined;
  let found: Json | undefined = root;
  for (const segment of reference.split("/").slice(1)) {
    const key = segment.replaceAll("%20", " ").replaceAll("~1", "/").replaceAll("~0", "~");
    found = Array.isArray(found) ? found[Number(key)] : member(asObject(found), key);
  }
  return found;
}

function optionsOf(schema: JsonObject): Option[] {
  const isConstant = schema.const !== undefined;
  const values = isConstant ? [schema.const] : schema.enum;
  const labels = isConstant ? [schema.optionTitle] : schema.enumNames;
  return asList(values).map((value, index) => ({
    value,
    label: asText(asList(labels)[index]) ?? (asText(value) || writeJson(value)),
  }));
}

/** Each thing that the value may be, other than null or absent, as a schema that stands alone. */
function alternativesOf(schema: JsonObject, reader: Reader): JsonObject[] {
  const { anyOf, oneOf, ...shared } = schema;
  const listed = Array.isArray(schema.type) ? schema.type.map((type) => ({ type })) : asList(anyOf ?? oneOf);
  const alternatives = listed
    .map((alternative) => flatten(alternative, reader))
    .filter((alternative) => alternative.type !== "null" && !alternative.not);
  // Alternatives that only say which properties are required are for the validator, not for the form.
  if (shared.properties && alternatives.every(({ type, properties }) => !type && !properties)) return [];
  // `optionTitle` is this file's own keyword. It tells an alternative's own title from a title that it inherits.
  return alternatives.map((alternative) => ({ ...merge(shared, alternative), optionTitle: alternative.title }));
}

/** Whether the schema names null as one of the things that the value may be. */
export function allowsNull(source: Json | undefined, root: Json): boolean {
  const reader = { root, stepsLeft: MAX_STEPS };
  const schema = flatten(source, reader);
  const alternatives = asList(schema.anyOf ?? schema.oneOf).map((alternative) => flatten(alternative, reader));
  return [schema, ...alternatives].some(({ type }) => type === "null" || asList(type).includes("null"));
}

/** Whether a control of this shape can show the value without losing any of it. */
export function canShow(shape: Shape, value: Json | undefined): boolean {
  if (value === undefined) return true;
  switch (shape.kind) {
    case "text":
      // A text field would turn a carriage return into a line feed.
      return typeof value === "string" && !value.includes("\r");
    case "number":
      // A number that is still being typed, such as "-", is held as a string. The string "5" would look like 5.
      return isNumber(value) || (typeof value === "string" && readTypedNumber(value) === undefined);
    case "boolean":
      return typeof value === "boolean";
    case "choice":
      return indexOfOption(shape.options, value) >= 0;
    case "choices":
      return Array.isArray(value) && value.every((item) => indexOfOption(shape.options, item) >= 0);
    case "object":
      return isObject(value);
    case "list":
      return Array.isArray(value);
    default:
      return true;
  }
}

export function indexOfOption(options: Option[], value: Json | undefined): number {
  const wanted = value === undefined ? undefined : writeJson(value);
  return options.findIndex((option) => writeJson(option.value) === wanted);
}

/** The variant that a value most likely belongs to. */
export function variantOf(variants: Shape[], value: Json | undefined, root: Json): number {
  if (value === undefined) return 0;
  const scores = variants.map((variant) => scoreOfFit(variant, value, root));
  return scores.indexOf(Math.max(...scores));
}

/** A higher score is a better fit. An object scores a point for each of its properties that the shape can show. */
function scoreOfFit(shape: Shape, value: Json, root: Json): number {
  if (!canShow(shape, value)) return -Infinity;
  const isLastResort = shape.kind === "json" || (shape.kind === "number" && typeof value === "string");
  if (isLastResort) return -1;
  if (shape.kind !== "object") return 0;
  let score = 0;
  for (const [key, child] of Object.entries(asObject(value))) {
    const property = member(shape.properties, key);
    if (property !== undefined && canShow(shapeOf(property, root), child)) score += 1;
  }
  return score;
}

/** What a required field starts as. Optional fields start absent, so that one left alone is not sent. */
export function initialValue(shape: Shape, root: Json, depth = 0): Json | undefined {
  if (shape.schema.default != null) return shape.schema.default;
  if (shape.kind === "choice" && shape.options.length === 1) return shape.options[0]?.value;
  if (shape.kind === "list" || shape.kind === "choices") return [];
  if (shape.kind === "json" && shape.schema.type === "object") return {};
  if (shape.kind !== "object") return undefined;
  const filled = depth < MAX_INITIAL_DEPTH ? shape.required : [];
  return Object.fromEntries(
    filled.map((name) => [name, initialValue(shapeOf(member(shape.properties, name), root), root, depth + 1)]),
  );
}

/** A few words for the type, to stand beside a field's name. */
export function typeLabel(shape: Shape): string {
  if (shape.kind === "union") return [...new Set(shape.variants.map(typeLabel))].join(" | ");
  if (shape.kind === "choice") return "choice";
  return asText(shape.schema.format) ?? asText(shape.schema.type) ?? (shape.kind === "object" ? "object" : "any");
}
