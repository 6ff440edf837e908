/** A count with its noun, such as "1 tool" or "1,200 tools". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatBytes(bytes: number): string {
  const units = ["B", "kB", "MB", "GB"];
  let unit = 0;
  let amount = bytes;
  // The limits here and below are where rounding would give "1000" or "10.0".
  while (amount >= 999.5 && unit < units.length - 1) {
    amount /= 1000;
    unit += 1;
  }
  const decimals = unit > 0 && amount < 9.95 ? 1 : 0;
  return `${amount.toFixed(decimals)} ${units[unit]}`;
}

export function formatDuration(ms: number): string {
  if (ms < 1) return "<1 ms";
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function formatAge(ms: number): string {
  const minutes = Math.floor(ms / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${minutes} min ago`;
  const hours = Math.floor(minutes / 60);
  if (hours < 48) return `${hours} h ago`;
  return `${Math.floor(hours / 24)} days ago`;
}

export function formatClock(ts: number): string {
  return new Date(ts).toTimeString().slice(0, 8);
}

/** Such as 2025-08-21. It is the day in UTC, as the command line gives it. */
export function formatDate(ts: number): string {
  return new Date(ts).toISOString().slice(0, 10);
}
