import { asDiagnosis } from "../api/backend";
import type { ChangingCall, Diagnosis, InstallGoal, MovedData, Trial } from "../api/generated";
import type { Hub } from "../api/hub";
import { newCallId } from "../calls/calls";
import { ServerStore, useServerValue } from "../servers/serverStore";

/** What to install for a server, and how to try it. */
export type Attempt = {
  goal: InstallGoal;
  /** The packages whose install scripts may run. Unset, the user has yet to be asked about any. */
  allowScripts?: string[];
  /** The suites' calls that may change data and are allowed. Unset, no suite is run. */
  allowedCalls?: ChangingCall[];
};

/** The work on one server's install. It is `tried` if the new install has failed, or waits for the user's yes. */
export type Job = { id: string } & (
  | { state: "asking_about_suites"; attempt: Attempt }
  | { state: "asking_about_calls"; attempt: Attempt; calls: ChangingCall[] }
  | { state: "running"; step: string }
  | { state: "tried"; attempt: Attempt; trial: Trial }
  | { state: "done"; message: string; trial?: Trial; data?: MovedData }
  | { state: "failed"; attempt?: Attempt; problem: Diagnosis }
);

/** The latest job of each server. A job goes on while the user looks at another view. */
export const jobs = new ServerStore<Job>();

export function useJob(server: string): Job | undefined {
  return useServerValue(jobs, { server });
}

/** Runs `work` under a new id, with its steps shown, and keeps the job that it ends with. A cancelled job leaves none. */
function runJob(
  hub: Hub,
  server: string,
  attempt: Attempt | undefined,
  work: (id: string) => Promise<Job>,
): Promise<void> {
  if (jobs.get({ server })?.state === "running") return Promise.resolve();
  return jobs.setDuring({ server }, async (show) => {
    const id = newCallId();
    show({ id, state: "running", step: "Beginning" });
    const stopListening = hub.listen((events) => {
      for (const event of events) {
        if (event.type !== "install_progress" || event.job_id !== id) continue;
        show({ id, state: "running", step: event.step });
      }
    });
    try {
      show(await work(id));
    } catch (error) {
      const problem = asDiagnosis(error);
      show(problem.code === "cancelled" ? undefined : { id, state: "failed", attempt, problem });
    } finally {
      stopListening();
    }
  });
}

/** Installs and tries. An update, and an install with scripts that nobody has been asked about, then wait for a yes. */
export function tryInstall(hub: Hub, server: string, attempt: Attempt): Promise<void> {
  return runJob(hub, server, attempt, async (id) => {
    const { goal, allowScripts, allowedCalls } = attempt;
    const trial = await hub.send("try_install", {
      server,
      goal,
      allow_scripts: allowScripts ?? [],
      run_suites: allowedCalls !== undefined,
      allowed_calls: allowedCalls ?? [],
      job_id: id,
    });
    if (trial.problem) return { id, state: "tried", attempt, trial };
    if (trial.install === null) return { id, state: "done", message: "There is nothing to change.", trial };
    const hasUnaskedScripts = trial.skipped_scripts.length > 0 && allowScripts === undefined;
    if (goal.type === "update" || hasUnaskedScripts) return { id, state: "tried", attempt, trial };
    return switchTo(hub, server, trial, trial.install, id);
  });
}

/** Suites make real calls, so a server that has some is asked about first. */
export async function tryUpdate(hub: Hub, server: string, to: string | null): Promise<void> {
  const attempt: Attempt = { goal: { type: "update", to } };
  const suites = await hub.send("list_suites", { server });
  if (suites.length === 0) return tryInstall(hub, server, attempt);
  return runJob(hub, server, attempt, async (id) => ({ id, state: "asking_about_suites", attempt }));
}

/** Goes on with the suites, after asking about those of their calls that may change data. */
export async function tryWithSuites(hub: Hub, server: string, attempt: Attempt): Promise<void> {
  await runJob(hub, server, attempt, async (id) => {
    const calls = await hub.send("list_changing_calls", { server, run_id: id });
    return { id, state: "asking_about_calls", attempt, calls };
  });
  const job = jobs.get({ server });
  if (job?.state === "asking_about_calls" && job.calls.length === 0) {
    await tryInstall(hub, server, { ...attempt, allowedCalls: [] });
  }
}

async function switchTo(hub: Hub, server: string, trial: Trial, install: number, id: string): Promise<Job> {
  const data = await hub.send("take_install", { server, install, job_id: id });
  return { id, state: "done", message: `It is now locked at ${trial.package} ${trial.to}.`, trial, data };
}

export function takeInstall(hub: Hub, server: string, trial: Trial, install: number): Promise<void> {
  return runJob(hub, server, undefined, (id) => switchTo(hub, server, trial, install, id));
}

export function rollBack(hub: Hub, server: string, version: string): Promise<void> {
  return runJob(hub, server, undefined, async (id) => {
    const data = await hub.send("roll_back", { server, job_id: id });
    return { id, state: "done", message: `It is back at ${version}.`, data };
  });
}

export function unlock(hub: Hub, server: string): Promise<void> {
  return runJob(hub, server, undefined, async (id) => {
    const data = await hub.send("unlock", { server, job_id: id });
    return { id, state: "done", message: "It is unlocked, and runs as its settings say.", data };
  });
}

/** Cancels a job that runs, and forgets any other, with the install that it has left waiting. */
export async function endJob(hub: Hub, server: string): Promise<void> {
  const job = jobs.get({ server });
  if (job?.state === "running") {
    await hub.send("cancel_call", { call_id: job.id });
    return;
  }
  jobs.set({ server }, undefined);
  if (job?.state === "tried" && job.trial.install !== null) {
    await hub.send("drop_install", { server, install: job.trial.install });
  }
}
