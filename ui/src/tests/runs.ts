import { useQuery } from "@tanstack/react-query";
import { asDiagnosis } from "../api/backend";
import type { ChangingCall, Diagnosis, TestInputs, TestReport, TestResult } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import type { Hub } from "../api/hub";
import { newCallId } from "../calls/calls";
import { ServerStore, useServerValue } from "../servers/serverStore";
import { useDraft } from "./drafts";
import { ALWAYS_REFETCH } from "./useSuites";

/**
 * One run of a server's tests, and the `inputs` that it began with. It is `asking` if it has not begun because some of
 * its calls may change something, and `refused` if it could not begin, as for a suite that does not parse.
 */
export type Run = { id: string; results: TestResult[]; inputs?: TestInputs } & (
  | { state: "running"; step?: string }
  | { state: "asking"; calls: ChangingCall[] }
  | { state: "ended"; report: TestReport }
  | { state: "refused"; problem: Diagnosis }
);

/** A run's results can be large, so those of only this many servers are kept. */
const MAX_RUNS = 20;

/** The latest test run of each server. A run goes on while the user looks at another view. */
const latestRuns = new ServerStore<Run>(MAX_RUNS);

export function useRun(server: string): Run | undefined {
  return useServerValue(latestRuns, { server });
}

export function forgetRun(server: string): void {
  latestRuns.set({ server }, undefined);
}

/** Says what has changed since a run that is over, if anything has. Its results may then no longer hold. */
export function useChangeSince(server: string, run: Run | undefined): string | undefined {
  const [draft] = useDraft(server);
  const then = run?.state === "running" ? undefined : run?.inputs;
  const query = replyQuery(useHub(), "get_test_inputs", { server });
  const { data: now } = useQuery({ ...query, ...ALWAYS_REFETCH, enabled: then !== undefined });
  if (!then || !now) return undefined;
  if (draft || now.suites !== then.suites) return "A suite has changed";
  if (now.settings !== then.settings) return "The server’s settings have changed";
  if (now.tools !== null && then.tools !== null && now.tools !== then.tools) return "The server’s tools have changed";
  return undefined;
}

/**
 * Runs the built-in checks and the server's suites. Of the calls that may change something, only those in `allowed` are
 * made. Without `allowed`, a run that has such calls stops to ask.
 */
export function runTests(hub: Hub, server: string, allowed?: ChangingCall[]): Promise<void> {
  return latestRuns.setDuring({ server }, async (show) => {
    const id = newCallId();
    let results: TestResult[] = [];
    let inputs: TestInputs | undefined;
    show({ id, results, state: "running" });
    const stopListening = hub.listen((events) => {
      for (const event of events) {
        if (event.type !== "test_progress" || event.run_id !== id) continue;
        if (event.result) results = [...results, event.result];
        show({ id, results, state: "running", step: event.step ?? undefined });
      }
    });

    try {
      inputs = await hub.send("get_test_inputs", { server });
      hub.queries.setQueryData(["get_test_inputs", { server }], inputs);
      const calls = allowed ? [] : await hub.send("list_changing_calls", { server, run_id: id });
      if (calls.length > 0) {
        show({ id, results, inputs, state: "asking", calls });
        return;
      }
      const report = await hub.send("run_tests", { server, run_id: id, allowed: allowed ?? [] });
      show({ id, results: report.results, inputs, state: "ended", report });
    } catch (error) {
      show({ id, results, inputs, state: "refused", problem: asDiagnosis(error) });
    } finally {
      stopListening();
    }
  });
}
