import type { Completion, CompletionContext, CompletionResult } from "@codemirror/autocomplete";
import { type Shape, shapeOf, typeLabel } from "../forms/shape";
import { asList, asText, type Json, member, writeJson } from "../json/exact";
import { escapeControls, shorten } from "../text/untrusted";
import type { Language } from "./editorProps";
import { type Path, type Place, placeInJson, placeInYaml } from "./place";

const MAX_DESCRIPTION_LENGTH = 400;
/** Unions within unions multiply, so only this many alternatives are followed at each level. */
const MAX_ALTERNATIVES = 50;

/** Offers the keys or the values that the schema names for the cursor's place. */
export function completeFromSchema(
  { state, pos, explicit }: CompletionContext,
  language: Language,
  schema: Json | undefined,
): CompletionResult | null {
  if (schema === undefined) return null;
  const text = state.doc.toString();
  const place = language === "json" ? placeInJson(text, pos) : placeInYaml(text, pos);
  // Nothing pops up by itself until a word or a string has begun.
  if (!place || (place.from === pos && !explicit)) return null;

  const shapes = shapesAt(schema, place.path);
  const options = place.kind === "key" ? keysOf(shapes, schema, place, language) : valuesOf(shapes, language);
  const typed = text.slice(place.from, pos).replace(/^"/, "").toLowerCase();
  const matching = options.filter(({ label }) => label.toLowerCase().includes(typed));
  matching.sort((a, b) => a.label.toLowerCase().indexOf(typed) - b.label.toLowerCase().indexOf(typed));
  return { from: place.from, to: place.to, options: matching, filter: false };
}

/** Each shape that the value at `path` may have. */
function shapesAt(root: Json, path: Path): Shape[] {
  let shapes = alternatives(shapeOf(root, root));
  for (const step of path) {
    const inner: Shape[] = [];
    for (const shape of shapes.slice(0, MAX_ALTERNATIVES)) {
      const schema = typeof step === "number" ? shape.schema.items : propertyOf(shape, step);
      if (schema !== undefined) inner.push(...alternatives(shapeOf(schema, root)));
    }
    shapes = inner;
  }
  return shapes;
}

function propertyOf(shape: Shape, key: string): Json | undefined {
  const named = shape.kind === "object" ? member(shape.properties, key) : undefined;
  return named ?? shape.schema.additionalProperties;
}

function alternatives(shape: Shape): Shape[] {
  return shape.kind === "union" ? shape.variants.flatMap(alternatives) : [shape];
}

function keysOf(shapes: Shape[], root: Json, place: Place & { kind: "key" }, language: Language): Completion[] {
  const byKey = new Map<string, Completion>();
  for (const shape of shapes) {
    if (shape.kind !== "object") continue;
    for (const [key, schema] of Object.entries(shape.properties)) {
      if (place.takenKeys.includes(key) || byKey.has(key)) continue;
      const property = shapeOf(schema, root);
      const description = asText(property.schema.description);
      byKey.set(key, {
        label: escapeControls(key),
        apply: written(key, language) + (place.isFollowedByColon ? "" : ": "),
        detail: typeLabel(property) + (shape.required.includes(key) ? ", required" : ""),
        info: description && escapeControls(shorten(description, MAX_DESCRIPTION_LENGTH)),
      });
    }
  }
  return [...byKey.values()];
}

function valuesOf(shapes: Shape[], language: Language): Completion[] {
  const values: Json[] = [];
  for (const shape of shapes) {
    if (shape.kind === "choice") values.push(...shape.options.map(({ value }) => value));
    if (shape.kind === "boolean") values.push(true, false);
    values.push(...asList(shape.schema.examples));
  }
  const byText = new Map<string, Completion>();
  for (const value of values) {
    const apply = written(value, language);
    byText.set(apply, { label: escapeControls(asText(value) ?? apply), apply });
  }
  return [...byText.values()];
}

/** JSON is valid in YAML too, but a plain word needs no quotes there. */
function written(value: Json, language: Language): string {
  const isPlainWord =
    typeof value === "string" && /^(?!(true|false|null|yes|no|on|off|y|n)$)[a-z_][\w.-]*$/i.test(value);
  return language === "yaml" && isPlainWord ? value : writeJson(value);
}
