import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { FilterInput, matches } from "./inputs";

export type Pickable = { id: string; label: string; description?: string; mark?: ReactNode };

type Props = { noun: string; items: Pickable[]; selected?: string; onSelect: (id: string) => void };

const ROW = 28;
const MOVES: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

/** A filterable list of any length, of which one item is selected. The arrow keys work from the filter too. */
export function PickList({ noun, items, selected, onSelect }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const [filter, setFilter] = useState("");
  const shown = items.filter((item) => matches(`${item.label} ${item.description ?? ""}`, filter));
  const current = shown.findIndex((item) => item.id === selected);
  const rows = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW,
    overscan: 20,
  });
  useEffect(() => {
    if (current >= 0) rows.scrollToIndex(current);
  }, [rows, current]);

  const move = (event: KeyboardEvent) => {
    const step = event.key === "Enter" && !event.ctrlKey && !event.metaKey ? 0 : MOVES[event.key];
    const next = step === undefined ? undefined : shown[Math.max(0, Math.min(shown.length - 1, current + step))];
    if (!next) return;
    event.preventDefault();
    onSelect(next.id);
  };
  const drawn = rows.getVirtualItems();
  return (
    <div className="pick" onKeyDown={move}>
      <div className="bar row">
        <FilterInput label={`Filter ${noun}`} value={filter} onChange={setFilter} />
      </div>
      {shown.length === 0 && <p className="faint pick-none">No {noun} match.</p>}
      <div
        ref={scroller}
        className="pick-list"
        role="listbox"
        tabIndex={0}
        aria-label={noun}
        aria-activedescendant={drawn.some(({ index }) => index === current) ? `${id}-${current}` : undefined}
      >
        <div style={{ height: rows.getTotalSize() }}>
          {drawn.map(({ index, start }) => {
            const item = shown[index] as Pickable;
            return (
              <div
                key={index}
                id={`${id}-${index}`}
                className="row"
                role="option"
                aria-selected={index === current}
                title={item.label}
                style={{ top: start, height: ROW }}
                onClick={() => onSelect(item.id)}
              >
                <span className="clip grow">{item.label}</span>
                {item.mark}
              </div>
            );
          })}
        </div>
      </div>
    </div>
  );
}
