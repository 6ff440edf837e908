import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp, TriangleAlert } from "lucide-react";
import { type KeyboardEvent, memo, useEffect, useId, useRef } from "react";
import type { CallRecord, Gap } from "../api/generated";
import { Button } from "../controls/Button";
import { counted, formatBytes, formatClock, formatDuration } from "../text/quantities";
import { visible } from "../text/untrusted";
import type { Ledger, Listing } from "./ledger";
import { OutcomeBadge } from "./outcomes";

const ROW = 28;
/** Older calls are read once the reader is this many rows from the end. */
const NEAR_END = 100;
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity };

type Props = {
  listing: Listing;
  ledger: Ledger;
  showsServer: boolean;
  selected?: number;
  onSelect: (id: number | undefined) => void;
};

/** Calls, newest first. Only the rows in view are drawn. */
export function CallList({ listing, ledger, showsServer, selected, onSelect }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const entries = listing.entries ?? [];
  const rows = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 15,
  });
  const drawn = rows.getVirtualItems();
  const isNearEnd = listing.more && (drawn.at(-1)?.index ?? 0) > entries.length - NEAR_END;
  useEffect(() => {
    if (isNearEnd) ledger.readOlder();
  }, [ledger, isNearEnd, entries.length]);

  const move = (event: KeyboardEvent) => {
    if (event.key === "Escape") return onSelect(undefined);
    const step = MOVES[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const current = entries.findIndex((entry) => entry.id === selected);
    let index = Math.max(0, Math.min(entries.length - 1, current + step));
    while (entries[index]?.type === "gap") index += step > 0 || current < 0 ? 1 : -1;
    const next = entries[index];
    if (!next) return;
    rows.scrollToIndex(index);
    onSelect(next.id);
  };
  const isSelectedDrawn = drawn.some(({ index }) => entries[index]?.id === selected);
  return (
    <div className="call-list">
      <div className="call-row call-headings faint" aria-hidden>
        <span>Time</span>
        <span className="call-client">Client</span>
        <span>Tool</span>
        <span className="call-arguments">Arguments</span>
        <span>Outcome</span>
        <span className="call-took">Took</span>
        <span className="call-size">Result</span>
      </div>
      <div
        ref={scroller}
        role="listbox"
        tabIndex={0}
        aria-label="Calls"
        aria-busy={listing.entries === null}
        aria-activedescendant={isSelectedDrawn ? `${id}-${selected}` : undefined}
        onKeyDown={move}
        onScroll={({ currentTarget }) => ledger.follow(currentTarget.scrollTop < ROW)}
      >
        <div style={{ height: rows.getTotalSize() }}>
          {drawn.map(({ index, start }) => {
            const entry = entries[index];
            const isGap = entry?.type === "gap";
            return (
              entry && (
                <div
                  key={entry.id}
                  id={`${id}-${entry.id}`}
                  className={isGap ? "row call-gap" : "call-row"}
                  role="option"
                  aria-selected={entry.id === selected}
                  aria-disabled={isGap || undefined}
                  style={{ height: ROW, transform: `translateY(${start}px)` }}
                  onClick={isGap ? undefined : () => onSelect(entry.id)}
                >
                  {isGap ? <GapCells gap={entry} /> : <CallCells call={entry} showsServer={showsServer} />}
                </div>
              )
            );
          })}
        </div>
      </div>
      {listing.behind && (
        <Button icon={ArrowUp} onClick={() => scroller.current?.scrollTo({ top: 0 })}>
          Latest
        </Button>
      )}
    </div>
  );
}

const CallCells = memo(function CallCells({ call, showsServer }: { call: CallRecord; showsServer: boolean }) {
  const date = new Date(call.ts);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <>
      <time className="faint" title={date.toLocaleString()}>
        {isToday ? formatClock(call.ts) : date.toLocaleDateString("en", { month: "short", day: "numeric" })}
      </time>
      <span className={`call-client ${call.by_user ? "faint" : "soft"}`}>{clientOf(call)}</span>
      <span>
        {showsServer && <span className="soft">{visible(call.server)} / </span>}
        {visible(call.tool)}
      </span>
      <span className="call-arguments mono faint">{visible(call.arguments ?? "not recorded")}</span>
      <OutcomeBadge outcome={call.outcome} />
      <span className="call-took faint">{formatDuration(call.duration_ms)}</span>
      <span className="call-size faint">{call.result_size > 0 && formatBytes(call.result_size)}</span>
    </>
  );
});

function GapCells({ gap }: { gap: Gap }) {
  const text = `Gap: ${gap.calls === null ? "calls" : counted(gap.calls, "call")} missing, because ${gap.reason}`;
  return (
    <>
      <TriangleAlert />
      <span className="clip" title={text}>
        {text}
      </span>
    </>
  );
}

export function clientOf({ client, by_user }: CallRecord): string {
  return by_user ? `you (${client})` : visible(client);
}
