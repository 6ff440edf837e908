import { useVirtualizer } from "@tanstack/react-virtual";
import { type KeyboardEvent, type ReactNode, useEffect, useId, useRef } from "react";
import { FilterInput } from "./inputs";

export type Pickable = { id: string; label: string; description?: string; mark?: ReactNode };

type Props = {
  noun: string;
  /** The items that match `filter`. */
  shown: Pickable[];
  filter: string;
  onFilter: (filter: string) => void;
  selected?: string;
  onSelect: (id: string) => void;
  /** Called for Enter on the selected item. */
  onOpen: () => void;
};

const ROW_HEIGHT = 28;
/** By how many rows each key moves the selection. */
const KEY_STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10 };

/** A filterable list of any length, of which one item is selected. The arrow keys work from the filter too. */
export function PickList({ noun, shown, filter, onFilter, selected, onSelect, onOpen }: Props) {
  const id = useId();
  const scroller = useRef<HTMLDivElement>(null);
  const current = shown.findIndex((item) => item.id === selected);
  const virtualizer = useVirtualizer({
    count: shown.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 20,
  });
  useEffect(() => {
    if (current >= 0) virtualizer.scrollToIndex(current);
  }, [virtualizer, current]);

  const move = (event: KeyboardEvent) => {
    // Here Enter with Ctrl or ⌘ must not run the item either, since the user has yet to look at its arguments.
    if (event.key === "Enter" && !event.nativeEvent.isComposing) {
      event.preventDefault();
      if (current >= 0) onOpen();
      return;
    }
    const step = KEY_STEPS[event.key];
    if (step === undefined) return;
    const next = shown[Math.max(0, Math.min(shown.length - 1, current + step))];
    if (!next) return;
    event.preventDefault();
    onSelect(next.id);
  };
  const drawn = virtualizer.getVirtualItems();
  return (
    <div className="pick" onKeyDown={move}>
      <div className="bar row">
        <FilterInput label={`Filter ${noun}`} value={filter} onChange={onFilter} />
      </div>
      <div
        ref={scroller}
        className="pick-list"
        role="listbox"
        tabIndex={0}
        aria-label={noun}
        aria-activedescendant={drawn.some(({ index }) => index === current) ? `${id}-${current}` : undefined}
      >
        <div style={{ height: virtualizer.getTotalSize() }}>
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
                style={{ top: start, height: ROW_HEIGHT }}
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
