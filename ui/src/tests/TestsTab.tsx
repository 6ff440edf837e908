import { CircleStop, Play } from "lucide-react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { useHub } from "../api/hooks";
import { useHasSettled } from "../controls/useHasSettled";
import type { TabProps } from "../servers/tabProps";
import { saveDefinitionsAction } from "./remedies";
import { Results } from "./Results";
import { forgetRun, runTests, useChangeSince, useRun } from "./runs";
import { SuitePane } from "./SuitePane";
import { useSuites } from "./useSuites";
import "./tests.css";

/** A server's suites beside the results of its latest test. */
export function TestsTab({ server, item }: TabProps) {
  const hub = useHub();
  const suites = useSuites(server.name, item);
  const latestRun = useRun(server.name);
  const change = useChangeSince(server.name, latestRun);
  // A question or a refusal is about the suites and settings as they were, so it goes when they change.
  const run = change === undefined || latestRun?.state === "ended" ? latestRun : undefined;
  const isUnderWay = run?.state === "running" || run?.state === "asking";
  // Cancel takes the place of Run, where a second click would land on it.
  const hasSettled = useHasSettled(run?.id ?? "");

  const test = {
    label: `Test ${server.name}`,
    shortLabel: suites.draft ? "Save and run" : "Run",
    icon: Play,
    shortcut: "mod+enter",
    applies: !isUnderWay && !suites.busy,
    run: async () => {
      // The hub runs the saved suites, so an edit is saved first.
      const isSaved = await suites.save();
      if (isSaved) await runTests(hub, server.name);
    },
  };
  const saveDefinitions = saveDefinitionsAction(hub, server.name, suites.isNew || isUnderWay ? undefined : suites.name);
  const cancel = {
    label: "Cancel the test",
    shortLabel: "Cancel",
    icon: CircleStop,
    shortcut: "mod+.",
    applies: isUnderWay && hasSettled,
    run: async () => {
      if (run?.state === "running") await hub.send("cancel_call", { call_id: run.id });
      else forgetRun(server.name);
    },
  };
  useRegisterActions([test, saveDefinitions, cancel]);

  return (
    <div className="tests">
      <SuitePane server={server.name} suites={suites} />
      <Results server={server} run={run} change={change}>
        <ActionButton action={saveDefinitions} tone="quiet" />
        <span className="grow" />
        <ActionButton action={isUnderWay ? cancel : test} tone={isUnderWay ? "plain" : "primary"} show="shortcut" />
      </Results>
    </div>
  );
}
