import { expect, test } from "vitest";
import type { ToolChoice } from "../api/generated";
import { hasTool, switchTool } from "./choice";

const TOOLS = ["read_file", "read_folder", "write_file", "delete"];
const CHOICES: ToolChoice[] = [
  {},
  { enabled_tools: [] },
  { enabled_tools: ["read_*", "delete"] },
  { disabled_tools: ["read_*"] },
  { enabled_tools: ["*"], disabled_tools: ["delete", "read_f*"] },
];

test("switching a tool changes that tool and no other", () => {
  for (const choice of CHOICES) {
    for (const tool of TOOLS) {
      const switched = switchTool(choice, tool, !hasTool(choice, tool), TOOLS);
      expect(TOOLS.filter((other) => hasTool(switched, other) !== hasTool(choice, other))).toEqual([tool]);
    }
  }
});
