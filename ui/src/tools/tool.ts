import { useQuery } from "@tanstack/react-query";
import type { JsonText, Lists } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { asObject, asText, type Json, parseObject } from "../json/exact";

type Tool = {
  name: string;
  description?: string;
  schema: Json;
  outputSchema?: Json;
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
    outputSchema: tool.outputSchema ?? undefined,
    readOnly: hints.readOnlyHint === true,
    destructive: hints.destructiveHint === true && hints.readOnlyHint !== true,
    definition,
  };
}

const namesIn = ({ tools }: Lists) => tools.map((definition) => readTool(definition).name);

/** The names of a server's tools. With `start`, a server that has never been listed is started. */
export function useToolNames(server: string, { start = false } = {}) {
  return useQuery({ ...replyQuery(useHub(), "get_lists", { name: server, start }), select: namesIn });
}
