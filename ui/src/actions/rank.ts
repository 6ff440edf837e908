/** The items whose label holds every word of `search`: whole names first, then starts of words, then the rest. */
export function rank<T extends { label: string; detail?: string }>(items: T[], search: string): T[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return items;
  return items
    .map((item) => ({ item, cost: words.reduce((sum, word) => sum + cost(item.label, item.detail, word), 0) }))
    .filter(({ cost }) => cost < Infinity)
    .sort((a, b) => a.cost - b.cost)
    .map(({ item }) => item);
}

function cost(label: string, detail = "", word: string): number {
  const lower = label.toLowerCase();
  const at = lower.indexOf(word);
  if (at === 0) return lower === word ? 0 : 1;
  if (at > 0) return /[\W_]/.test(lower.charAt(at - 1)) ? 2 : 3;
  return detail.toLowerCase().includes(word) ? 4 : Infinity;
}
