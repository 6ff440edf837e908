import { ChevronRight } from "lucide-react";
import { useMemo, useState } from "react";
import { LongText } from "../text/LongText";
import { counted } from "../text/quantities";
import { isObject, type Json, type JsonObject } from "./exact";
import "./json.css";

const PAGE = 100;
/** About how many rows are open at first, shared out among each level's children. */
const OPEN_ROWS = 300;
const INLINE_TEXT = 2000;

/** A collapsible tree that draws only what is open, a page at a time. */
export function JsonTree({ value }: { value: Json }) {
  return (
    <div className="json-tree">
      <Node value={value} budget={Infinity} />
    </div>
  );
}

type NodeProps<T> = { name?: string; value: T; budget: number };

function Node({ name, value, budget }: NodeProps<Json>) {
  if (Array.isArray(value) || isObject(value)) return <Branch name={name} value={value} budget={budget} />;
  return (
    <div className="json-leaf">
      <Key name={name} />
      {typeof value !== "string" ? (
        <span className="json-literal">{String(value)}</span>
      ) : value.length > INLINE_TEXT ? (
        <LongText text={value} first={INLINE_TEXT} />
      ) : (
        <span className="json-string">{JSON.stringify(value)}</span>
      )}
    </div>
  );
}

function Branch({ name, value, budget }: NodeProps<Json[] | JsonObject>) {
  const keys = useMemo(() => (Array.isArray(value) ? null : Object.keys(value)), [value]);
  const size = (keys ?? (value as Json[])).length;
  const [open, setOpen] = useState(budget >= size && budget >= 1);
  const [shown, setShown] = useState(PAGE);
  const visible = keys?.slice(0, shown) ?? Array.from({ length: Math.min(size, shown) }, (_, index) => String(index));
  return (
    <div>
      <button type="button" className="json-branch" aria-expanded={open} onClick={() => setOpen(!open)}>
        <ChevronRight />
        <Key name={name} />
        <span className="json-comment">{keys ? `{${counted(size, "key")}}` : `[${counted(size, "item")}]`}</span>
      </button>
      {open && (
        <div className="json-children">
          {visible.map((key) => (
            <Node
              key={key}
              name={key}
              value={(value as JsonObject)[key] ?? null}
              budget={Math.min(budget, OPEN_ROWS) / Math.max(visible.length, 1.5)}
            />
          ))}
          {size > shown && (
            <button type="button" className="link" onClick={() => setShown(shown + PAGE * 5)}>
              Show more ({(size - shown).toLocaleString()} left)
            </button>
          )}
        </div>
      )}
    </div>
  );
}

function Key({ name }: { name?: string }) {
  return name !== undefined && <span className="json-key">{name.slice(0, INLINE_TEXT)}: </span>;
}
