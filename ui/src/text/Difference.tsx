import type { DiffLine } from "../api/generated";
import { Difference as TwoTexts, textsOfLines, textsOfUnifiedDiff } from "../editor/Difference";

export function UnifiedDifference({ label, text }: { label: string; text: string }) {
  return <TwoTexts label={label} titles={["Before", "After"]} {...textsOfUnifiedDiff(text)} />;
}

export function Difference({ label, lines }: { label: string; lines: DiffLine[] }) {
  return <TwoTexts label={label} titles={["Before", "After"]} {...textsOfLines(lines)} />;
}
