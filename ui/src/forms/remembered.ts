import { isNumber, isObject, type Json, type JsonObject, member } from "../json/exact";
import { type Shape, shapeOf, variantOf } from "./shape";

/** The names of arguments that hold a secret, and the texts that are one. */
export type SecretTexts = { names: string[]; values: string[] };

/** Whether a field is concealed in the form, and not remembered. A name alone never makes a boolean secret. */
export function isSecretField({ schema, kind }: Shape, hasSecretName: boolean): boolean {
  return schema.format === "password" || schema.writeOnly === true || (kind !== "boolean" && hasSecretName);
}

/** Every name, string and number in a value, as text. */
export function textsIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (isObject(value)) return Object.entries(value).flatMap(([name, child]) => [name, ...textsIn(child)]);
  return typeof value === "string" || isNumber(value) ? [String(value)] : [];
}

/**
 * A copy of the arguments that is safe to store. It leaves out what the schema marks as a password, and what the hub
 * has found to be secret among the arguments' texts.
 */
export function withoutSecrets(values: JsonObject, root: Json, secrets: SecretTexts): Json {
  /** Returns undefined for a value that is left out. A list's item has no name. */
  function clean(name: string, schema: Json | undefined, value: Json | undefined): Json | undefined {
    const shape = shapeOfValue(schema, value, root);
    if (isSecretField(shape, secrets.names.includes(name)) || secrets.values.includes(name)) return undefined;
    if (typeof value === "string" || isNumber(value)) {
      return secrets.values.includes(String(value)) ? undefined : value;
    }
    if (Array.isArray(value)) {
      const firstItems = Array.isArray(shape.schema.prefixItems) ? shape.schema.prefixItems : [];
      const otherItems = shape.kind === "list" ? shape.items : shape.schema.items;
      const cleaned = value.map((item, index) => clean("", firstItems[index] ?? otherItems, item));
      return cleaned.filter((item) => item !== undefined);
    }
    if (!isObject(value)) return value;

    const isListItem = name === "" && value !== values;
    const isPair = isSecretPair(value, secrets);
    if (isListItem && isPair) return undefined;
    const properties = shape.kind === "object" ? shape.properties : {};
    const members = Object.entries(value).map(([key, child]) => {
      if (isPair && key === "value") return [key, undefined] as const;
      return [key, clean(key, member(properties, key) ?? shape.schema.additionalProperties, child)] as const;
    });
    return Object.fromEntries(members);
  }
  return clean("", root, values) ?? {};
}

/** The schema's shape or, for a union, the shape of the variant that the value belongs to. */
function shapeOfValue(schema: Json | undefined, value: Json | undefined, root: Json): Shape {
  const shape = shapeOf(schema, root);
  if (shape.kind !== "union") return shape;
  return shape.variants[variantOf(shape.variants, value, root)] ?? shape;
}

/** Recognises an object such as `{"name": "Authorization", "value": "…"}`. */
function isSecretPair(object: JsonObject, secrets: SecretTexts): boolean {
  const name = object.name ?? object.key;
  return typeof name === "string" && secrets.names.includes(name);
}
