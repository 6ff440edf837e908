import { ScrollText } from "lucide-react";
import { memo, useEffect, useState } from "react";
import type { Diagnosis, LogLine } from "../api/generated";
import { useHub } from "../api/hooks";
import { missedEvents } from "../api/hub";
import { CopyButton } from "../controls/Button";
import { FilterInput, matchesFilter, Segmented } from "../controls/inputs";
import { Empty } from "../controls/layout";
import { Tail } from "../controls/Tail";
import type { TabProps } from "../servers/tabProps";
import { formatClock } from "../text/quantities";
import { Sentence } from "../text/Sentence";
import { escapeTerminalLine, shorten } from "../text/untrusted";
import { FrameList, textOfFrame, useFrames } from "./Frames";

// A server may log without end, so the view keeps only the last lines and draws only the start of a long one.
const MAX_LINES = 2000;
const MAX_LINE_LENGTH = 4000;
const SOURCES = [
  ["all", "All output"],
  ["stderr", "stderr"],
  ["stdout", "stdout"],
  ["log", "MCP log"],
  ["patchbay", "Patchbay"],
  ["frames", "Messages"],
] as const;

/** What a server has printed and logged or, with the source "Messages", its raw messages. */
export function LogsTab({ server }: TabProps) {
  const { lines, error } = useLog(server.name);
  const [filter, setFilter] = useState("");
  const [source, setSource] = useState<(typeof SOURCES)[number][0]>("all");
  const shown = lines.filter(
    (line) => (source === "all" || line.source === source) && matchesFilter(line.text, filter),
  );
  const raw = useFrames(server.name, source === "frames");
  const frames = source === "frames" ? raw.frames.filter(({ text }) => matchesFilter(text, filter)) : [];
  return (
    <>
      <div className="bar row">
        <FilterInput label="Filter lines" value={filter} onChange={setFilter} />
        <Segmented label="Source" options={SOURCES} value={source} onChange={setSource} />
        <CopyButton
          label="Copy these lines"
          text={() => [...shown.map(({ text }) => text), ...frames.map(textOfFrame)].map(escapeTerminalLine).join("\n")}
        />
      </div>
      {source === "frames" ? (
        <FrameList
          key={filter}
          server={server.name}
          frames={frames}
          hasAnyFrames={raw.frames.length > 0}
          error={raw.error}
        />
      ) : (
        <LineList key={`${source} ${filter}`} lines={shown} hasAnyLines={lines.length > 0} error={error} />
      )}
    </>
  );
}

function LineList({ lines, hasAnyLines, error }: { lines: LogLine[]; hasAnyLines: boolean; error?: Diagnosis }) {
  if (lines.length === 0) {
    return (
      <Empty
        icon={ScrollText}
        title={hasAnyLines ? "No lines match" : "Nothing logged yet"}
        note={error ? <Sentence text={error.message} /> : "What the server prints and logs appears here as it happens."}
      />
    );
  }
  return (
    <Tail label="Log" lines={lines}>
      {(line) => <Line key={line.seq} line={line} />}
    </Tail>
  );
}

const SOURCE_TONES: Partial<Record<LogLine["source"], string>> = { stdout: "warn", patchbay: "soft" };

const SOURCE_MEANINGS: Record<LogLine["source"], string> = {
  stderr: "Printed by the server. Servers print ordinary notes here as well as errors.",
  stdout: "Printed by the server where only MCP messages belong, and skipped",
  log: "Sent by the server as an MCP log message",
  patchbay: "A note by Patchbay",
};

const Line = memo(function Line({ line }: { line: LogLine }) {
  return (
    <div className="line">
      <time>{formatClock(line.ts)}</time>
      <span className="line-kind" title={SOURCE_MEANINGS[line.source]}>
        {line.source}
      </span>
      <pre className={`grow ${SOURCE_TONES[line.source] ?? ""}`}>
        {escapeTerminalLine(shorten(line.text, MAX_LINE_LENGTH))}
      </pre>
    </div>
  );
});

/**
 * The lines that the hub has stored, and then those that arrive as events.
 * A line's number, `seq`, prevents doubles.
 */
function useLog(name: string) {
  const hub = useHub();
  const [lines, setLines] = useState<LogLine[]>([]);
  const [error, setError] = useState<Diagnosis>();
  useEffect(() => {
    const join = (older: LogLine[], newer: LogLine[]) => {
      const last = older.at(-1)?.seq ?? -1;
      return [...older, ...newer.filter(({ seq }) => seq > last)].slice(-MAX_LINES);
    };
    const show = (stored: LogLine[]) => {
      setError(undefined);
      setLines((live) => join(stored, live));
    };
    const read = () => hub.send("get_log", { name }).then(show, setError);
    void read();
    return hub.listen((events) => {
      // A new hub numbers its lines from the start again.
      if (events.some((event) => event.type === "hub" && event.connected)) setLines([]);
      if (events.some(missedEvents)) {
        void read();
        return;
      }
      const arrived = events.flatMap((event) => (event.type === "log" && event.server === name ? event.line : []));
      if (arrived.length > 0) setLines((older) => join(older, arrived));
    });
  }, [hub, name]);
  return { lines, error };
}
