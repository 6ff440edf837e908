import { useEffect, useRef } from "react";
import type { MovedData, Trial } from "../api/generated";
import { useHub } from "../api/hooks";
import { Button } from "../controls/Button";
import { Section } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { reportFailure } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { ChangesQuestion } from "../tests/ChangesQuestion";
import { counted, formatDate } from "../text/quantities";
import { escapeControls } from "../text/untrusted";
import { GOING_BACK_WARNING } from "./actions";
import { type Attempt, endJob, type Job, takeInstall, tryInstall, tryUpdate, tryWithSuites } from "./jobs";
import { Revivals } from "./Revivals";
import { ScriptsQuestion } from "./ScriptsQuestion";
import { TrialReport } from "./TrialReport";

const TITLES: Record<Job["state"], string> = {
  asking_about_suites: "Before the update is tried",
  asking_about_calls: "Before the update is tried",
  running: "In progress",
  tried: "What would change",
  done: "Done",
  failed: "Nothing has changed",
};

/** One job, from its first question to its result. */
export function JobView({ server, job }: { server: string; job: Job }) {
  const hub = useHub();
  const hasSettled = useHasSettled(`${job.id} ${job.state}`);
  const hasFailed = job.state === "tried" && job.trial.problem !== null;
  const isOver = job.state === "done" || job.state === "failed" || hasFailed;
  const end = (
    <Button disabled={!hasSettled} onClick={() => void endJob(hub, server).catch(reportFailure)}>
      {isOver ? "Dismiss" : "Cancel"}
    </Button>
  );

  // The button that began the job is disabled or gone, and the focus would be lost with it.
  const view = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const focused = document.activeElement;
    if (focused === document.body || focused?.matches(":disabled")) view.current?.focus();
  }, [job.id, job.state]);
  return (
    <div ref={view} className="job" tabIndex={-1}>
      <Section title={hasFailed ? TITLES.failed : TITLES[job.state]} aside={end}>
        <JobBody server={server} job={job} hasSettled={hasSettled} />
      </Section>
    </div>
  );
}

function JobBody({ server, job, hasSettled }: { server: string; job: Job; hasSettled: boolean }) {
  const hub = useHub();
  const retry = (attempt: Attempt) => void tryInstall(hub, server, attempt);
  const withScripts = (attempt: Attempt) => (packages: string[]) =>
    retry({ ...attempt, allowScripts: [...(attempt.allowScripts ?? []), ...packages] });
  switch (job.state) {
    case "asking_about_suites":
      return (
        <>
          <p>Run its saved tests on the new version too? They make real calls, with your files and accounts.</p>
          <div className="row">
            <Button tone="primary" disabled={!hasSettled} onClick={() => void tryWithSuites(hub, server, job.attempt)}>
              Run its tests too
            </Button>
            <Button disabled={!hasSettled} onClick={() => retry(job.attempt)}>
              Only the built-in checks
            </Button>
          </div>
        </>
      );
    case "asking_about_calls":
      return (
        <ChangesQuestion
          runId={job.id}
          calls={job.calls}
          onAnswer={(allowedCalls) => retry({ ...job.attempt, allowedCalls })}
        />
      );
    case "running":
      return <p role="status">{job.step}…</p>;
    case "tried": {
      const { trial, attempt } = job;
      const { install } = trial;
      return (
        <>
          <p role="status">
            <code>{escapeControls(trial.package)}</code> {escapeControls(trial.to)}{" "}
            {trial.problem ? "did not pass its trial." : "has passed its trial. The server has not switched to it yet."}
          </p>
          {trial.problem && (
            <Problem problem={trial.problem}>
              <Revivals server={server} revivals={trial.revivals} />
            </Problem>
          )}
          {trial.skipped_scripts.length > 0 && (
            <ScriptsQuestion packages={trial.skipped_scripts} onAllow={withScripts(attempt)} />
          )}
          <Remarks server={server} trial={trial} />
          <TrialReport trial={trial} />
          {install !== null && (
            <div className="row">
              <Button
                tone="primary"
                disabled={!hasSettled}
                onClick={() => void takeInstall(hub, server, trial, install)}
              >
                {trial.skipped_scripts.length > 0 ? "Switch, without those scripts" : "Switch to it"}
              </Button>
            </div>
          )}
        </>
      );
    }
    case "done":
      return (
        <>
          <p role="status">{escapeControls(job.message)}</p>
          {job.data && <DataNote data={job.data} />}
          {job.trial && <Remarks server={server} trial={job.trial} />}
          {job.trial && <TrialReport trial={job.trial} />}
        </>
      );
    case "failed": {
      const { problem, attempt } = job;
      const asksForScripts = problem.code === "needs_scripts";
      return (
        <>
          <Problem problem={problem}>
            {attempt && !asksForScripts && (
              <Button disabled={!hasSettled} onClick={() => retry(attempt)}>
                Try again
              </Button>
            )}
          </Problem>
          {attempt && asksForScripts && <ScriptsQuestion packages={problem.evidence} onAllow={withScripts(attempt)} />}
        </>
      );
    }
  }
}

function Remarks({ server, trial }: { server: string; trial: Trial }) {
  const hub = useHub();
  const { waiting, pinned, backdated_to_ms } = trial;
  return (
    <>
      {backdated_to_ms !== null && !trial.problem && (
        <p className="soft">
          That is as of {formatDate(backdated_to_ms)}. {GOING_BACK_WARNING}
        </p>
      )}
      {pinned && !trial.problem && (
        <p className="soft">Its settings still name {escapeControls(pinned)}, which is what runs if you unlock it.</p>
      )}
      {waiting && (
        <p className="soft">
          {escapeControls(waiting)} is not known to be old enough yet.{" "}
          <button type="button" className="link" onClick={() => void tryUpdate(hub, server, waiting)}>
            Try it all the same
          </button>
        </p>
      )}
    </>
  );
}

function DataNote({ data: { files, set_aside_in, left_in } }: { data: MovedData }) {
  return (
    <>
      {files > 0 && (
        <p className="soft">
          All that the server has stored among its own files came along ({counted(files, "file")}).
        </p>
      )}
      {set_aside_in && (
        <p className="soft wrap">
          An older copy of that data is kept in <code>{set_aside_in}</code>.
        </p>
      )}
      {left_in && (
        <Warning>
          The data inside its package is lost whenever that is fetched again. A copy of it as it is now stays in{" "}
          <code>{left_in}</code>.
        </Warning>
      )}
    </>
  );
}
