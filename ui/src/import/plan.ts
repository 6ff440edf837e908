import type { Choice, ImportedServer } from "../api/generated";
import { parseObject, writeJson } from "../json/exact";

/** How many servers an import would save, and which of them were given a name that is not free. */
export function planImport(servers: ImportedServer[], choices: ReadonlyMap<string, Choice>, savedNames: string[]) {
  const chosen = servers.flatMap(({ name, standing }) => {
    const choice = choices.get(name);
    if (standing === "same" || choice?.action === "skip" || (standing === "clash" && !choice)) return [];
    const renamed = choice?.action === "rename";
    return { name, renamed, savedAs: renamed ? choice.name : name };
  });
  const names = [...savedNames, ...chosen.map(({ savedAs }) => savedAs)];
  const taken = chosen.filter(
    ({ renamed, savedAs }) => renamed && names.indexOf(savedAs) !== names.lastIndexOf(savedAs),
  );
  return { count: chosen.filter(({ savedAs }) => savedAs.trim() !== "").length, taken: taken.map(({ name }) => name) };
}

export function withChoice(choices: ReadonlyMap<string, Choice>, name: string, choice?: Choice) {
  const next = new Map(choices);
  if (choice) next.set(name, choice);
  else next.delete(name);
  return next;
}

/** The keys in which an entry differs from the saved one of its name. Secrets are masked in both, so may not show. */
export function differingKeys({ existing, entry }: Pick<ImportedServer, "existing" | "entry">): string[] {
  const masked = (text: string) => text.replace(/\$\{secret:[^}]*\}/g, "••••");
  const [saved, found] = [parseObject(masked(existing ?? "{}")), parseObject(masked(entry))];
  const keys = [...new Set([...Object.keys(saved), ...Object.keys(found)])];
  const differing = keys.filter((key) => writeJson(saved[key] ?? null) !== writeJson(found[key] ?? null));
  return differing.length > 0 ? differing : ["a secret"];
}
