import type { ToolChoice } from "../api/generated";

/** Each `*` stands for any text, or none. This must agree with `fits` in the hub's `entry/settings.rs`. */
export function fits(pattern: string, tool: string): boolean {
  const [start = "", ...middle] = pattern.split("*");
  const end = middle.pop();
  if (end === undefined) return pattern === tool;
  if (!tool.startsWith(start)) return false;
  let matched = start.length;
  for (const part of middle) {
    const at = tool.indexOf(part, matched);
    if (at < 0) return false;
    matched = at + part.length;
  }
  return tool.slice(matched).endsWith(end);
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
