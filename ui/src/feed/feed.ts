import { useEffect } from "react";
import { OUTCOMES } from "../activity/outcomes";
import type { CallSummary, HubEvent, ServerStatus, State } from "../api/generated";
import { useHub } from "../api/hooks";
import { Store } from "../api/store";
import { titleOfClient } from "../clients/title";
import { asText, parseObject, writeJson } from "../json/exact";
import { onServerNamesChanged } from "../servers/serverNames";
import { STATES } from "../servers/State";
import { withoutName } from "../text/Sentence";
import { escapeTerminalLine, shorten } from "../text/untrusted";

type FeedLine = {
  ts: number;
  /** Empty if the line concerns all servers. */
  server: string;
  /** Whether `server` is no server's name now: it has been removed, was never added, or stands for Patchbay itself. */
  hasNoPage?: boolean;
  kind: string;
  text: string;
  tone?: "warn" | "bad";
};

// The feed is filled for as long as the window is open, so these limits bound its memory.
const MAX_LINES = 1000;
const MAX_LINE_LENGTH = 500;
const ERROR_LEVELS = ["error", "critical", "alert", "emergency"];

/** A line that repeats is kept once, with a count and the time of its last occurrence. */
export type KeptLine = FeedLine & { id: number; times: number };

/** What has happened since the window opened, oldest first. */
export const feed = new Store<KeptLine[]>([]);
let nextId = 0;

// A server's lines follow its rename, and are not taken for those of a later server with the same name.
onServerNamesChanged((newNameOf) => {
  const follow = (line: KeptLine): KeptLine => {
    if (line.hasNoPage || !line.server) return line;
    const server = newNameOf(line.server);
    if (server === line.server) return line;
    return server === null ? { ...line, hasNoPage: true } : { ...line, server };
  };
  feed.update((lines) => lines.map(follow));
});

function appendLines(lines: FeedLine[]): void {
  if (lines.length === 0) return;
  const kept = [...feed.get()];
  for (const line of lines) {
    const last = kept.at(-1);
    const text = escapeTerminalLine(shorten(line.text, MAX_LINE_LENGTH));
    const isSameServer = last?.server === line.server && last.hasNoPage === line.hasNoPage;
    if (isSameServer && last.text === text && last.kind === line.kind) {
      kept[kept.length - 1] = { ...last, ts: line.ts, times: last.times + 1 };
    } else {
      kept.push({ ...line, text, id: nextId++, times: 1 });
    }
  }
  feed.set(kept.slice(-MAX_LINES));
}

/** Fills the feed for as long as the calling component lives. */
export function useFeedRecorder(): void {
  const hub = useHub();
  useEffect(() => {
    const lastStates = new Map<string, State>();
    const lineIfStateChanged = (server: ServerStatus): FeedLine | undefined => {
      const lastState = lastStates.get(server.name);
      lastStates.set(server.name, server.state);
      if (server.state === lastState) return undefined;
      const isNewAndUnused = lastState === undefined && (server.state === "idle" || server.state === "disabled");
      return isNewAndUnused ? undefined : stateLine(server);
    };
    // A window that has just opened begins its feed with each server's last change of state.
    const recordFirstStates = () => {
      if (lastStates.size > 0) return;
      const servers = hub.servers.get() ?? [];
      const lines = servers.map(lineIfStateChanged).filter((line) => line !== undefined);
      appendLines(lines.sort((a, b) => a.ts - b.ts));
    };
    recordFirstStates();
    const stopWatching = hub.servers.watch(recordFirstStates);
    const stopListening = hub.listen((events) => {
      const lines: (FeedLine | undefined)[] = [];
      for (const event of events) {
        if (event.type === "server_removed") lastStates.delete(event.name);
        if (event.type === "server_renamed") {
          const state = lastStates.get(event.from);
          lastStates.delete(event.from);
          if (state) lastStates.set(event.to, state);
        }
        // `since_ms` is of a server's process, which a stop of an idle server leaves as it was.
        const line =
          event.type === "server" ? lineIfStateChanged({ ...event.server, since_ms: Date.now() }) : lineOf(event);
        lines.push(line);
      }
      appendLines(lines.filter((line) => line !== undefined));
    });
    return () => {
      stopWatching();
      stopListening();
    };
  }, [hub]);
}

function stateLine({ name, state, problem, since_ms }: ServerStatus): FeedLine {
  const { word, meaning, tone } = STATES[state];
  const line = { ts: since_ms, server: name, kind: "state", text: state === "idle" ? `${word}. ${meaning}` : word };
  if (tone !== "bad" && tone !== "warn") return line;
  return { ...line, tone, text: problem ? `${word}: ${withoutName(problem.message, name)}` : word };
}

function lineOf(event: HubEvent): FeedLine | undefined {
  switch (event.type) {
    case "notification":
      return { ts: event.ts, server: event.server, ...describeNotification(event.method, event.params) };
    case "call_ended":
      return callLine(event.call);
    case "approval": {
      const { server, tool, client } = event.approval;
      return {
        ts: Date.now(),
        server,
        kind: "call",
        text: `${titleOfClient(client)} asked for your approval to call ${tool}`,
      };
    }
    case "refused":
      return {
        ts: Date.now(),
        server: event.name,
        hasNoPage: true,
        kind: "error",
        text: event.problem.message,
        tone: "bad",
      };
    case "server_removed":
      return { ts: Date.now(), server: event.name, hasNoPage: true, kind: "state", text: "Removed" };
    case "server_renamed":
      return { ts: Date.now(), server: event.to, kind: "state", text: `Renamed from ${event.from}` };
    case "lagged":
      return {
        ts: Date.now(),
        server: "",
        kind: "missing",
        text: "Too much happened at once to list it all",
        tone: "warn",
      };
  }
}

function callLine({ ts, server, tool, client, outcome }: CallSummary): FeedLine {
  const { tone, meaning } = OUTCOMES[outcome];
  const line = { ts, server: server ?? "Patchbay", hasNoPage: server === null || undefined, kind: "call" };
  const caller = client === null ? "" : `, for ${titleOfClient(client)}`;
  if (tone === "good") return { ...line, text: `${tool} finished${caller}` };
  // "error" is no verb, and the meaning tells such a call from one that got no answer.
  const verb = outcome === "error" ? "failed" : outcome;
  return { ...line, tone, text: `${tool} ${verb}${caller}. ${meaning}` };
}

function toneOfLogLevel(level: string): FeedLine["tone"] {
  if (ERROR_LEVELS.includes(level)) return "bad";
  return level === "warning" ? "warn" : undefined;
}

function describeNotification(method: string, json: string): Pick<FeedLine, "kind" | "text" | "tone"> {
  const params = parseObject(json);
  const name = method.replace(/^notifications\//, "");
  if (name === "message") {
    const level = asText(params.level) ?? "log";
    const text = [asText(params.logger), asText(params.data) ?? writeJson(params.data ?? null)].filter(Boolean);
    return { kind: level, text: text.join(": "), tone: toneOfLogLevel(level) };
  }
  if (name === "progress") {
    const numbers = [params.progress, params.total].filter((number) => number != null);
    const amount = numbers.map((number) => writeJson(number)).join(" of ");
    return { kind: "progress", text: [amount, asText(params.message)].filter(Boolean).join(" · ") };
  }
  if (name === "resources/updated") return { kind: "updated", text: asText(params.uri) ?? json };
  if (name.endsWith("/list_changed")) return { kind: "changed", text: `The list of ${name.split("/")[0]} changed` };
  return { kind: "notice", text: `${method} ${json}` };
}
