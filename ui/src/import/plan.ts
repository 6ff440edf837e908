import type { Choice, ImportedServer } from "../api/generated";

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
