import { ChevronDown, ChevronUp, Eraser } from "lucide-react";
import { memo } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { useStore } from "../api/store";
import { href } from "../app/route";
import { Splitter } from "../controls/Splitter";
import { Tail } from "../controls/Tail";
import { usePreference } from "../preferences/preferences";
import { formatClock } from "../text/quantities";
import { feed, type KeptLine } from "./feed";
import "./feed.css";

/** In a burst the hub does not report every call, so a line that repeats more often than this is shown as "20+". */
const MAX_COUNT = 20;

/** The live feed at the foot of a page: of one server, or of all. */
export function FeedDock({ server }: { server?: string }) {
  const [open, setOpen] = usePreference("feedOpen");
  const [height, setHeight] = usePreference("feedHeight");
  const belongs = (line: KeptLine) => !server || !line.server || (line.server === server && !line.hasNoPage);
  const lines = useStore(feed).filter(belongs);
  const toggle = {
    label: open ? "Hide the live feed" : "Show the live feed",
    icon: open ? ChevronDown : ChevronUp,
    shortcut: "mod+j",
    run: () => setOpen(!open),
  };
  const clear = {
    label: "Clear the live feed",
    icon: Eraser,
    applies: lines.length > 0,
    run: () => feed.update((all) => all.filter((line) => !belongs(line))),
  };
  useRegisterActions([toggle, clear]);
  return (
    <section className="feed" aria-label="Live feed" style={open ? { height } : undefined}>
      {open && <Splitter label="Feed height" edge="top" size={height} min={80} max={520} onResize={setHeight} />}
      <header className="row">
        <h2>Live feed</h2>
        <span className="faint clip grow">{!open && lines.at(-1)?.text}</span>
        {open && <ActionButton action={clear} show="icon" />}
        <ActionButton action={toggle} show="icon" />
      </header>
      {open && lines.length === 0 && (
        <p className="faint feed-none">
          Calls, messages from servers, and starts and stops appear here as they happen.
        </p>
      )}
      {open && lines.length > 0 && (
        <Tail label="Events" lines={lines}>
          {(line) => <Line key={line.id} line={line} showsServer={!server} />}
        </Tail>
      )}
    </section>
  );
}

const Line = memo(function Line({ line, showsServer }: { line: KeptLine; showsServer: boolean }) {
  const hasPage = line.server !== "" && !line.hasNoPage;
  return (
    <div className="line">
      <time>{formatClock(line.ts)}</time>
      {showsServer && hasPage && (
        <a className="feed-server clip" href={href("servers", line.server)} tabIndex={-1}>
          {line.server}
        </a>
      )}
      {showsServer && !hasPage && <span className="feed-server clip">{line.server || "all"}</span>}
      <span className="line-kind clip">{line.kind}</span>
      <span className={`clip grow ${line.tone ?? ""}`} title={line.text}>
        {line.text}
      </span>
      {line.times > 1 && <span className="faint">×{line.times > MAX_COUNT ? `${MAX_COUNT}+` : line.times}</span>}
    </div>
  );
});
