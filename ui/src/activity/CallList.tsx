import { useVirtualizer } from "@tanstack/react-virtual";
import { ArrowUp, TriangleAlert } from "lucide-react";
import { type KeyboardEvent, memo, useEffect, useEffectEvent, useId, useRef } from "react";
import type { ActivityEntry, CallRecord, Gap } from "../api/generated";
import { titleOfClient } from "../clients/title";
import { Button } from "../controls/Button";
import { counted, formatBytes, formatClock, formatDuration } from "../text/quantities";
import { escapeControls } from "../text/untrusted";
import type { ActivityReader, Listing } from "./activityReader";
import { OutcomeBadge } from "./outcomes";

const ROW_HEIGHT = 28;
/** Older calls are read once the user has scrolled to this many rows from the end. */
const NEAR_END_ROWS = 100;
/** By how many rows each key moves the selection. */
const KEY_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, Home: -Infinity };

type Props = {
  listing: Listing;
  reader: ActivityReader;
  showsServer: boolean;
  selected?: number;
  onSelect: (id: number | undefined) => void;
  /** Whether to take the focus and select the first call, as soon as the calls have been read. */
  wantsFocus: boolean;
  onFocused: () => void;
};

/** Calls, newest first. Only the rows in view are drawn. */
export function CallList({ listing, reader, showsServer, selected, onSelect, wantsFocus, onFocused }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const entries = listing.entries ?? [];
  const virtualizer = useVirtualizer({
    count: entries.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 15,
  });
  const drawn = virtualizer.getVirtualItems();
  const lastDrawnIndex = drawn.at(-1)?.index ?? 0;
  const isNearEnd = listing.hasOlder && lastDrawnIndex > entries.length - NEAR_END_ROWS;
  useEffect(() => {
    if (isNearEnd) reader.readOlder();
  }, [reader, isNearEnd, entries.length]);

  const takeFocus = useEffectEvent(() => {
    scroller.current?.focus();
    virtualizer.scrollToIndex(0);
    onSelect(entries.find(({ type }) => type === "call")?.id);
    onFocused();
  });
  const canTakeFocus = wantsFocus && entries.length > 0;
  useEffect(() => {
    if (canTakeFocus) takeFocus();
  }, [canTakeFocus]);

  const move = (event: KeyboardEvent) => {
    if (event.key === "Escape") return onSelect(undefined);
    const step = KEY_STEPS[event.key];
    if (step === undefined) return;
    event.preventDefault();
    const current = entries.findIndex((entry) => entry.id === selected);
    let index = Math.max(0, Math.min(entries.length - 1, current + step));
    // A gap cannot be selected, so the selection moves on past it.
    const direction = step > 0 || current < 0 ? 1 : -1;
    while (entries[index]?.type === "gap") index += direction;
    const next = entries[index];
    if (!next) return;
    virtualizer.scrollToIndex(index);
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
        <span className="call-size">Size</span>
      </div>
      <div
        ref={scroller}
        role="listbox"
        tabIndex={0}
        aria-label="Calls"
        aria-busy={listing.entries === null}
        aria-activedescendant={isSelectedDrawn ? `${id}-${selected}` : undefined}
        onKeyDown={move}
        onScroll={({ currentTarget }) => reader.setFollowing(currentTarget.scrollTop < ROW_HEIGHT)}
      >
        <div style={{ height: virtualizer.getTotalSize() }}>
          {drawn.map(({ index, start }) => {
            const entry = entries[index];
            if (!entry) return null;
            return (
              <Row
                key={entry.id}
                id={`${id}-${entry.id}`}
                entry={entry}
                top={start}
                isSelected={entry.id === selected}
                showsServer={showsServer}
                onSelect={onSelect}
              />
            );
          })}
        </div>
      </div>
      {listing.isBehind && (
        <Button icon={ArrowUp} onClick={() => scroller.current?.scrollTo({ top: 0 })}>
          Latest
        </Button>
      )}
    </div>
  );
}

type RowProps = Pick<Props, "showsServer" | "onSelect"> & {
  id: string;
  entry: ActivityEntry;
  top: number;
  isSelected: boolean;
};

function Row({ id, entry, top, isSelected, showsServer, onSelect }: RowProps) {
  const style = { height: ROW_HEIGHT, transform: `translateY(${top}px)` };
  if (entry.type === "gap") {
    return (
      <div id={id} className="row call-gap" role="option" aria-selected={isSelected} aria-disabled style={style}>
        <GapCells gap={entry} />
      </div>
    );
  }
  return (
    <div
      id={id}
      className="call-row"
      role="option"
      aria-selected={isSelected}
      style={style}
      onClick={() => onSelect(entry.id)}
    >
      <CallCells call={entry} showsServer={showsServer} />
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
        {showsServer && <span className="soft">{escapeControls(call.server)} / </span>}
        {escapeControls(call.tool)}
      </span>
      <span className="call-arguments mono faint">{escapeControls(withLetters(call.arguments ?? "not recorded"))}</span>
      <OutcomeBadge outcome={call.outcome} />
      <span className="call-took faint">{formatDuration(call.duration_ms)}</span>
      <span className="call-size faint">{call.result_size > 0 && formatBytes(call.result_size)}</span>
    </>
  );
});

/** A gap stands for calls that could not be recorded, as when the disk was full. */
function GapCells({ gap }: { gap: Gap }) {
  const calls = gap.calls === null ? "Some calls" : counted(gap.calls, "call");
  const text = `${calls} missing here, because ${gap.reason}`;
  return (
    <>
      <TriangleAlert />
      <span className="clip" title={text}>
        {text}
      </span>
    </>
  );
}

/** Some clients write `ü` as `\u00fc`, in which nobody would recognise the word that they have searched for. */
function withLetters(json: string): string {
  return json.replace(/\\(?:\\|u([0-9a-f]{4}))/gi, (escape, digits?: string) => {
    const character = digits ? String.fromCharCode(parseInt(digits, 16)) : "";
    return /\p{Letter}/u.test(character) ? character : escape;
  });
}

/** What the list calls the user, by the client's name in the record. */
export const OWN_CALLERS = new Map([
  ["window", "you"],
  ["cli", "you (terminal)"],
]);

export function clientOf({ client, by_user }: CallRecord): string {
  return (by_user && OWN_CALLERS.get(client)) || escapeControls(titleOfClient(client));
}
