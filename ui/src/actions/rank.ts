type Ranked = { label: string; detail?: string; shortLabel?: string };

/**
 * The items that hold every word of `search`, best match first: the whole label, the start of the label, the start of
 * a word in the label, anywhere in the label, and last the detail or the words on the item's button.
 */
export function rank<T extends Ranked>(items: T[], search: string): T[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items;
  const matches: { item: T; cost: number }[] = [];
  for (const item of items) {
    let cost = 0;
    for (const word of words) cost += costOfMatch(item, word);
    if (cost < Infinity) matches.push({ item, cost });
  }
  return matches.sort((a, b) => a.cost - b.cost).map(({ item }) => item);
}

/** A lower cost is a better match, and `Infinity` is no match. */
function costOfMatch({ label, detail = "", shortLabel = "" }: Ranked, word: string): number {
  const lowerLabel = label.toLowerCase();
  if (lowerLabel === word) return 0;
  const position = lowerLabel.indexOf(word);
  if (position === 0) return 1;
  if (position > 0) {
    const startsAWord = /[\W_]/.test(lowerLabel.charAt(position - 1));
    return startsAWord ? 2 : 3;
  }
  return `${detail} ${shortLabel}`.toLowerCase().includes(word) ? 4 : Infinity;
}
