import { fits } from "../tools/choice";

/** Whether `ask_tools` covers a tool. `!name` excepts one. */
export function asks(rules: string[], tool: string): boolean {
  return rules.some((rule) => fits(rule, tool)) && !rules.includes(`!${tool}`);
}

/** The rules, changed for that one tool and no other. */
export function withAsking(rules: string[], tool: string, wanted: boolean): string[] {
  const others = rules.filter((rule) => rule !== `!${tool}` && (rule !== tool || rule.endsWith("*")));
  return asks(others, tool) === wanted ? others : [...others, wanted ? tool : `!${tool}`];
}
