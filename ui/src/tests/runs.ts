import type { Diagnosis, TestReport, TestResult } from "../api/generated";
import type { Hub } from "../api/hub";
import { Store, useStore, withRecent } from "../api/store";
import { newCallId } from "../calls/calls";

export type Run = { id: string; results: TestResult[] } & (
  | { state: "running"; step?: string }
  | { state: "ended"; report: TestReport }
  | { state: "refused"; problem: Diagnosis }
);

const KEPT = 20;

/** The latest run of each server. It goes on, and is kept, while the user looks elsewhere. */
const runs = new Store<ReadonlyMap<string, Run>>(new Map());

export function useRun(server: string): Run | undefined {
  return useStore(runs).get(server);
}

/** Runs the built-in checks and the server's suites. `update` records its tools beside each suite. */
export async function runTests(hub: Hub, server: string, update = false): Promise<void> {
  const id = newCallId();
  const show = (run: Run) => runs.update((all) => withRecent(all, server, run, KEPT));
  let results: TestResult[] = [];
  show({ id, results, state: "running" });
  const stopListening = hub.listen((events) => {
    const ours = events.flatMap((event) => (event.type === "test_progress" && event.run_id === id ? event : []));
    if (ours.length === 0) return;
    results = [...results, ...ours.flatMap(({ result }) => result ?? [])];
    show({ id, results, state: "running", step: ours.at(-1)?.step ?? undefined });
  });
  const ending = await hub.send("run_tests", { server, run_id: id, update }).then(
    (report): Run => ({ id, results: report.results, state: "ended", report }),
    (problem: Diagnosis): Run => ({ id, results, state: "refused", problem }),
  );
  stopListening();
  show(ending);
}
