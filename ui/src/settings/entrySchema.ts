import { ENTRY_KEYS } from "../api/generated";
import type { JsonObject } from "../json/exact";

/** The JSON Schema from which the editor completes an entry. */
export const ENTRY_SCHEMA = { type: "object", properties: describeKeys() };

function describeKeys(): JsonObject {
  const properties: JsonObject = {};
  for (const [key, { type, choices, meaning }] of Object.entries(ENTRY_KEYS)) {
    const withoutLinks = meaning.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1");
    properties[key] = {
      description: withoutLinks.replaceAll("`", ""),
      type: type === null ? undefined : [type, "null"],
      // An `enum` would mark the other spellings of a choice as wrong, and Patchbay reads those too.
      examples: [...choices],
    };
  }
  return properties;
}
