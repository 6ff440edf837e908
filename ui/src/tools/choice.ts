import type { ToolChoice } from "../api/generated";

/** A name that ends in `*` stands for every tool that starts so. */
export function fits(pattern: string, tool: string): boolean {
  return pattern.endsWith("*") ? tool.startsWith(pattern.slice(0, -1)) : pattern === tool;
}

export function hasTool({ enabled_tools: only, disabled_tools: never = [] }: ToolChoice, tool: string): boolean {
  return !never.some((pattern) => fits(pattern, tool)) && (only?.some((pattern) => fits(pattern, tool)) ?? true);
}

/** The choice with one of `tools` switched, and every other as it was. */
export function switchTool(choice: ToolChoice, tool: string, on: boolean, tools: string[]): ToolChoice {
  const { enabled_tools: only, disabled_tools: never = [] } = choice;
  if (!on) {
    const shorter = { ...choice, enabled_tools: only?.filter((name) => name !== tool) };
    return hasTool(shorter, tool) ? { ...shorter, disabled_tools: [...never, tool] } : shorter;
  }
  // A pattern that hides it gives way to the names of the others that it hides.
  const others = (pattern: string) => tools.filter((other) => other !== tool && fits(pattern, other));
  return {
    enabled_tools: only && (only.some((pattern) => fits(pattern, tool)) ? only : [...only, tool]),
    disabled_tools: never.flatMap((pattern) => (fits(pattern, tool) ? others(pattern) : pattern)),
  };
}
