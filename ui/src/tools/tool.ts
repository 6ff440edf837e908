import type { JsonText } from "../api/generated";
import { asObject, asText, type Json, parseObject } from "../json/exact";

export type Tool = {
  name: string;
  description?: string;
  schema: Json;
  readOnly: boolean;
  destructive: boolean;
  definition: JsonText;
};

export function readTool(definition: JsonText): Tool {
  const tool = parseObject(definition);
  const hints = asObject(tool.annotations);
  return {
    name: asText(tool.name) ?? "",
    description: asText(tool.description),
    schema: tool.inputSchema ?? {},
    readOnly: hints.readOnlyHint === true,
    destructive: hints.destructiveHint === true && hints.readOnlyHint !== true,
    definition,
  };
}
