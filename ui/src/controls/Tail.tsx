import { ArrowDown } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { Button } from "./Button";

const NEAR_END = 24;

/** A list that keeps its newest line in view, until the reader scrolls away from it. */
export function Tail({ label, children }: { label: string; children: ReactNode }) {
  const ref = useRef<HTMLDivElement>(null);
  const [following, setFollowing] = useState(true);
  useLayoutEffect(() => {
    if (following) ref.current?.scrollTo({ top: ref.current.scrollHeight });
  });
  return (
    <div className="tail">
      <div
        ref={ref}
        role="log"
        aria-label={label}
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget: list }) =>
          setFollowing(list.scrollHeight - list.scrollTop - list.clientHeight < NEAR_END)
        }
      >
        {children}
      </div>
      {!following && (
        <Button icon={ArrowDown} onClick={() => setFollowing(true)}>
          Latest
        </Button>
      )}
    </div>
  );
}
