import { fits } from "../tools/choice";

/** Whether `ask_tools` covers a tool. `!name` excepts one. */
export function asks(rules: string[], tool: string): boolean {
  return rules.some((rule) => fits(rule, tool)) && !rules.includes(`!${tool}`);
}

/** The rules, changed for that one tool and no other. */
export function withAsking(rules: string[], tool: string, wanted: boolean): string[] {
  const others = rules.filter((rule) => rule !== `!${tool}` && (rule !== tool || rule.includes("*")));
  return asks(others, tool) === wanted ? others : [...others, wanted ? tool : `!${tool}`];
}

/** The rules with or without `*`. Tools that ask by a rule of their own go on asking. */
export function withAskingAll(rules: string[], wanted: boolean): string[] {
  const own = rules.filter((rule) => rule !== "*" && !rule.startsWith("!"));
  return wanted ? [...own, "*"] : own;
}
