import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { useState } from "react";
import type { Action } from "../actions/action";
import type { JsonText } from "../api/generated";
import { replyQuery, useHub, useSend } from "../api/hooks";
import type { Call } from "../calls/calls";
import { CancelOrSubmit, Dialog, openDialog } from "../controls/Dialog";
import { Checkbox, Select } from "../controls/inputs";
import { Problem, Warning } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { parseObject, writeJson } from "../json/exact";
import { LongText } from "../text/LongText";
import { Sentence } from "../text/Sentence";
import { unusedName, useDraft } from "./drafts";
import { ALWAYS_REFETCH } from "./useSuites";

/** A call of a tool, with the arguments that were sent. With neither `result` nor `error`, the case expects no error. */
export type ShownCall = {
  server: string;
  tool: string;
  arguments: JsonText;
  result: JsonText | null;
  /** The JSON-RPC error that the server answered with. */
  error: JsonText | null;
};

/** A call of `tool` that was made from its form, once it has ended. */
export function shownCallOf(server: string, tool: string, call: Call): ShownCall | undefined {
  if (!call.sent || call.state === "running") return undefined;
  const { result = null, error = null } = call.state === "answered" ? call.answer : {};
  return { server, tool, arguments: writeJson(parseObject(call.sent.params).arguments ?? {}), result, error };
}

/** Offers to add the call that is on screen to a suite. It does not apply while there is no such call. */
export function saveAsTestAction(call: ShownCall | undefined): Action {
  return {
    label: "Save as a test",
    icon: FlaskConical,
    shortcut: "t",
    applies: call !== undefined,
    run: () => {
      if (call) openDialog((close) => <SaveAsTestDialog call={call} onClose={close} />);
    },
  };
}

function SaveAsTestDialog({ call, onClose }: { call: ShownCall; onClose: () => void }) {
  const hub = useHub();
  const { server } = call;
  const list = useQuery({ ...replyQuery(hub, "list_suites", { server }), ...ALWAYS_REFETCH });
  const names = list.data ?? [];
  // A suite that is being written keeps its name, or it could not be saved afterwards.
  const [draft] = useDraft(server);
  const newName = unusedName(draft ? [...names, draft.name] : names);
  const [chosenSuite, setSuite] = useState<string>();
  const suite = chosenSuite ?? names[0] ?? newName;
  const [allowsChanges, setAllowsChanges] = useState(false);

  const params = { ...call, suite, allow_changes: allowsChanges };
  const preview = useQuery({
    ...replyQuery(hub, "add_case", { ...params, dry_run: true }),
    enabled: list.isSuccess,
    gcTime: 0,
    placeholderData: keepPreviousData,
  });
  const saving = useSend("add_case");
  const isReady = preview.isSuccess && !preview.isPlaceholderData && !saving.isPending;
  const save = () => {
    const onSuccess = () => {
      onClose();
      reportDone(`Added to \`${suite}\`, in the Tests tab of ${server}`);
    };
    if (isReady) saving.mutate({ ...params, dry_run: false }, { onSuccess });
  };

  const options = [...names.map((name) => [name, name] as const), [newName, `${newName} (new)`] as const];
  const problem = saving.error ?? list.error ?? preview.error;
  const footer = (
    <CancelOrSubmit onCancel={onClose} ready={isReady}>
      Save
    </CancelOrSubmit>
  );
  return (
    <Dialog title="Save as a test" onClose={onClose} onSubmit={save} footer={footer}>
      <p className="soft">
        A test case makes this call again when you run the tests of {server}, and checks the reply.
      </p>
      <label className="row">
        Add to the suite
        <Select options={options} value={suite} onChange={setSuite} />
      </label>
      {preview.data && (
        <div className="well" role="group" aria-label="Test case">
          <LongText text={preview.data.case.trimEnd()} first={1500} />
        </div>
      )}
      {preview.data?.may_change && (
        <Checkbox value={allowsChanges} onChange={setAllowsChanges}>
          Let tests make this call, although it may change real data
        </Checkbox>
      )}
      {preview.data?.may_change && allowsChanges && (
        <p className="soft">The Tests tab still asks before each run. Tests that are run from a terminal do not.</p>
      )}
      {preview.data?.warning && (
        <Warning>
          <Sentence text={preview.data.warning} />
        </Warning>
      )}
      {problem && <Problem problem={problem} />}
    </Dialog>
  );
}
