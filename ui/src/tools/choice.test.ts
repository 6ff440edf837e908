import { expect, test } from "vitest";
import type { ToolChoice } from "../api/generated";
import { fits, hasTool, switchTool } from "./choice";

const TOOLS = ["read_file", "read_folder", "write_file", "delete"];
const CHOICES: ToolChoice[] = [
  {},
  { enabled_tools: [] },
  { enabled_tools: ["read_*", "delete"] },
  { disabled_tools: ["read_*"] },
  { disabled_tools: ["*_file"] },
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

test("a star stands for any text, anywhere in a rule", () => {
  for (const pattern of ["wipe", "*", "wi*", "*ipe", "*wipe*", "w*p*", "w**e"])
    expect(fits(pattern, "wipe")).toBe(true);
  for (const pattern of ["wip", "*ip", "wip*ipe", "*p*i*", "w.pe"]) expect(fits(pattern, "wipe")).toBe(false);
});
