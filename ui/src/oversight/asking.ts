/** Whether `ask_tools` covers a tool: `start*` stands for every tool that starts so, and `!name` excepts one. */
export function asks(rules: string[], tool: string): boolean {
  const covers = (rule: string) => (rule.endsWith("*") ? tool.startsWith(rule.slice(0, -1)) : rule === tool);
  return rules.some(covers) && !rules.includes(`!${tool}`);
}

/** The rules, changed for that one tool and no other. */
export function withAsking(rules: string[], tool: string, wanted: boolean): string[] {
  const others = rules.filter((rule) => rule !== `!${tool}` && (rule !== tool || rule.endsWith("*")));
  return asks(others, tool) === wanted ? others : [...others, wanted ? tool : `!${tool}`];
}
