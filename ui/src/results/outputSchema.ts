import { errorLines, validate } from "../forms/validate";
import type { Json, JsonObject } from "../json/exact";

/** Checking a longer result would hold up the window. */
export const MAX_CHECKED_LENGTH = 2_000_000;

/** How a tool's result departs from the tool's own `outputSchema`, a line for each way. */
export function outputSchemaErrors({ structuredContent }: JsonObject, outputSchema: Json): string[] {
  if (structuredContent === undefined) return ["It has no structured content."];
  return errorLines(validate(outputSchema, structuredContent));
}
