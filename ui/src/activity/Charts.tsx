import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Figures, Statistics } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { paced } from "../api/pace";
import { Select } from "../controls/inputs";
import { formatDuration } from "../text/quantities";

const HOUR_MS = 3_600_000;
/** The periods to choose from, in hours. */
const SPANS = [
  ["0.25", "15 minutes"],
  ["1", "1 hour"],
  ["24", "24 hours"],
  ["168", "7 days"],
] as const;
/** The hub reads the whole record for the figures, so it is asked seldom. */
const BETWEEN_READS_MS = 2000;
/** Calls leave the period as time passes, even if no new ones come. */
const IDLE_READ_INTERVAL_MS = 30_000;
// These are in the SVG's own units, in which each step of time is 1 wide.
const HEIGHT = 24;
const BAR_WIDTH = 0.76;
/** A small value must still be told from none. */
const MIN_BAR_HEIGHT = 2;

const count = (value: number) => value.toLocaleString("en");
const MEASURES: { key: keyof Figures; label: string; format: (value: number) => string }[] = [
  { key: "calls", label: "Calls", format: count },
  { key: "errors", label: "Errors", format: count },
  { key: "p50_ms", label: "Median time", format: formatDuration },
  { key: "p95_ms", label: "95% within", format: formatDuration },
];

/** A server's calls, errors and latency over time. `hideInLowWindow` frees their room if the window is not tall. */
export function Charts({ server, hideInLowWindow }: { server: string; hideInLowWindow: boolean }) {
  const [hours, setHours] = useState<(typeof SPANS)[number][0]>("1");
  const hub = useHub();
  const query = replyQuery(hub, "get_statistics", { name: server, span_ms: Number(hours) * HOUR_MS });
  const { data, refetch } = useQuery({
    ...query,
    staleTime: 0,
    refetchInterval: IDLE_READ_INTERVAL_MS,
    placeholderData: keepPreviousData,
  });
  useEffect(() => {
    let isShown = true;
    const readAgain = paced(BETWEEN_READS_MS, async () => {
      if (isShown) await refetch({ cancelRefetch: false });
    });
    const stop = hub.listen((events) => {
      if (events.some(({ type }) => type === "activity")) readAgain();
    });
    return () => {
      isShown = false;
      stop();
    };
  }, [hub, refetch]);
  return (
    <section className="charts" aria-label="Statistics" data-hide-in-low-window={hideInLowWindow || undefined}>
      {MEASURES.map((measure) => (
        <Chart key={measure.key} measure={measure} statistics={data} />
      ))}
      <Select aria-label="Period" options={SPANS} value={hours} onChange={setHours} />
    </section>
  );
}

function Chart({ measure, statistics }: { measure: (typeof MEASURES)[number]; statistics?: Statistics }) {
  const { key, label, format } = measure;
  const values = statistics?.steps.map((step) => step[key] ?? 0) ?? [];
  const highest = Math.max(0, ...values);
  const total = statistics?.total[key] ?? null;
  const startOf = (step: number) => new Date((statistics?.from_ms ?? 0) + step * (statistics?.step_ms ?? 0));
  return (
    <figure className={`chart chart-${key}`}>
      <figcaption className="row">
        <span className="faint clip">{label}</span>
        <strong className="clip">{total === null ? "–" : format(total)}</strong>
      </figcaption>
      <svg
        viewBox={`0 0 ${values.length || 1} ${HEIGHT}`}
        preserveAspectRatio="none"
        role="img"
        aria-label={`${label} over time, at most ${format(highest)}`}
      >
        {values.map((value, step) => {
          const height = value > 0 ? Math.max(MIN_BAR_HEIGHT, (value / highest) * HEIGHT) : 0;
          return (
            <rect key={step} x={step + (1 - BAR_WIDTH) / 2} width={BAR_WIDTH} y={HEIGHT - height} height={height}>
              <title>{`${format(value)}, from ${startOf(step).toLocaleString()}`}</title>
            </rect>
          );
        })}
      </svg>
    </figure>
  );
}
