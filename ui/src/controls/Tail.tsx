import { ArrowDown } from "lucide-react";
import { type ReactNode, type UIEvent, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./Button";

const NEAR_END = 24;
/** More lines than a screen has room for. */
const DRAWN_LIVE = 120;

type Props<T> = { label: string; lines: T[]; children: (line: T) => ReactNode };

/** Lines with the newest in view. Only the last are drawn until the reader scrolls back, and then all, held still. */
export function Tail<T>({ label, lines, children }: Props<T>) {
  const ref = useRef<HTMLDivElement>(null);
  const [held, setHeld] = useState<{ lines: T[]; fromEnd: number }>();
  const shown = held?.lines ?? lines.slice(-DRAWN_LIVE);
  useLayoutEffect(() => {
    const list = ref.current;
    list?.scrollTo({ top: list.scrollHeight - list.clientHeight - (held?.fromEnd ?? 0) });
  }, [held, shown]);
  const onScroll = ({ currentTarget: list }: UIEvent) => {
    const fromEnd = list.scrollHeight - list.scrollTop - list.clientHeight;
    setHeld(fromEnd < NEAR_END ? undefined : (held ?? { lines, fromEnd }));
  };
  return (
    <div className="tail">
      <div ref={ref} role="log" aria-label={label} aria-live="off" tabIndex={0} onScroll={onScroll}>
        {shown.map(children)}
      </div>
      {held && (
        <Button icon={ArrowDown} onClick={() => setHeld(undefined)}>
          Latest
        </Button>
      )}
    </div>
  );
}
