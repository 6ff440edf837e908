import { isNumber, isObject, type Json, type JsonObject, member, parseJson, writeJson } from "../json/exact";
import { isSecretName, looksSecret } from "../text/secrets";
import { type Shape, shapeOf, variantOf } from "./shape";

export function isSecretField(name: string, { schema, kind }: Shape): boolean {
  return schema.format === "password" || schema.writeOnly === true || (kind !== "boolean" && isSecretName(name));
}

/** Every name, string and number in a value, as text. */
export function textsIn(value: Json | undefined): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (isObject(value)) return Object.entries(value).flatMap(([name, child]) => [name, ...textsIn(child)]);
  return typeof value === "string" || isNumber(value) ? [String(value)] : [];
}

/**
 * A copy of the arguments that is fit to be stored. Whatever is password-like, by name, schema or form, is left out, and
 * so is each of its texts that is `known` to hold a secret.
 */
export function withoutSecrets(values: JsonObject, root: Json, known: string[] = []): Json {
  const keep = (name: string, schema: Json | undefined, value: Json | undefined): Json | undefined => {
    const outer = shapeOf(schema, root);
    const shape = (outer.kind === "union" && outer.variants[variantOf(outer.variants, value, root)]) || outer;
    if (isSecretField(name, shape) || known.includes(name)) return undefined;
    if ((typeof value === "string" || isNumber(value)) && known.includes(String(value))) return undefined;
    if (typeof value === "string") return looksSecret(value) || holdsSecretJson(value) ? undefined : value;
    if (Array.isArray(value)) {
      const items = value.map((item) => keep("", shape.kind === "list" ? shape.items : undefined, item));
      return items.filter((item) => item !== undefined);
    }
    if (!isObject(value)) return value;
    // As in {"name": "Authorization", "value": "…"}.
    const label = value.name ?? value.key;
    if (name === "" && value !== values && typeof label === "string" && isSecretName(label)) return undefined;
    const properties = shape.kind === "object" ? shape.properties : {};
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, keep(key, member(properties, key), child)]),
    );
  };
  return keep("", root, values) ?? {};
}

/** Many tools take a request's body or headers as JSON in a string. */
function holdsSecretJson(text: string): boolean {
  const { value } = parseJson(text);
  return isObject(value) && writeJson(withoutSecrets(value, {})) !== writeJson(value);
}
