import { Trash2 } from "lucide-react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { Retention } from "../api/generated";
import { useHub, useReply, useSend } from "../api/hooks";
import type { Hub } from "../api/hub";
import { Store, useStore } from "../api/store";
import { Button } from "../controls/Button";
import { confirm } from "../controls/Dialog";
import { Setting, TextInput } from "../controls/inputs";
import { Section } from "../controls/layout";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { setUnsavedWork } from "../controls/unsavedWork";
import { counted } from "../text/quantities";

/** Deletes the recorded calls of one server, or of all. */
export function clearAction(hub: Hub, server: string | null): Action {
  const label = server ? `Clear the activity of ${server}` : "Clear all activity";
  const which = server ? `All recorded calls of ${server}` : "The recorded calls of all servers";
  const body = `${which} are deleted for good, whatever the filters show. Tests that were saved from them stay.`;
  return {
    label,
    shortLabel: "Clear",
    icon: Trash2,
    run: async () => {
      const isConfirmed = await confirm({ title: `${label}?`, body, verb: "Clear" });
      if (!isConfirmed) return;
      await hub.send("clear_activity", { server });
      for (const method of ["get_call", "get_facets"]) void hub.refresh({ queryKey: [method] });
    },
  };
}

type Limit = { key: keyof Retention; label: string; note: string; unit: string; loss: (limit: number) => string };

const LIMITS: Limit[] = [
  {
    key: "max_days",
    label: "Keep calls for",
    note: "Older calls are deleted.",
    unit: "days",
    loss: (days) => `Calls that are older than ${counted(days, "day")} are deleted now, for good.`,
  },
  {
    key: "max_mb",
    label: "Keep at most",
    note: "The oldest calls make room for new ones.",
    unit: "MB",
    loss: (megabytes) => `If the calls take more than ${megabytes} MB, the oldest are deleted now, for good.`,
  },
];

/** The limits that have been typed and not saved. They survive a look at another page. */
const drafts = new Store<Partial<Record<keyof Retention, string>>>({});
drafts.watch(() => {
  const unsaved = LIMITS.filter(({ key }) => drafts.get()[key] !== undefined);
  setUnsavedWork(
    drafts,
    unsaved.map(({ label }) => `“${label}” in Preferences`),
  );
});

/** How many calls are kept. */
export function RecordingSettings() {
  const hub = useHub();
  const retention = useReply("get_retention", {}).data;
  return (
    <Section title="Activity" note="To keep no arguments or results of a server, see that server's Settings tab.">
      <div className="card">
        {LIMITS.map((limit) => (
          <Setting key={limit.key} label={limit.label} note={limit.note}>
            {(id) => retention && <LimitInput id={id} limit={limit} retention={retention} />}
          </Setting>
        ))}
        <Setting label="Recorded calls" note="They never leave this computer, and known keys and passwords are masked.">
          {() => <ActionButton action={clearAction(hub, null)} />}
        </Setting>
      </div>
    </Section>
  );
}

/** A limit applies only with Save or Enter, and a lower one asks first, because it deletes calls. */
function LimitInput({ id, limit, retention }: { id: string; limit: Limit; retention: Retention }) {
  const { key, label, unit, loss } = limit;
  const changing = useSend("change_setting");
  const draft = useStore(drafts)[key];
  const setDraft = (text: string | undefined) => {
    changing.reset();
    drafts.update((all) => ({ ...all, [key]: text }));
  };
  const saved = retention[key];
  const value = Number(draft ?? saved);
  const isValid = value > 0 && Number.isFinite(value);

  const save = async () => {
    if (draft === undefined || !isValid) return;
    if (value < saved) {
      const question = { title: "Keep fewer calls?", body: loss(value), verb: "Save and delete" };
      if (!(await confirm(question))) return;
    }
    const onSuccess = () => {
      setDraft(undefined);
      reportDone(`Saved “${label}”`);
    };
    changing.mutate({ key: "activity", value: { ...retention, [key]: value } }, { onSuccess });
  };
  return (
    <form
      className="stack tight recording-limit"
      onSubmit={(event) => {
        event.preventDefault();
        void save();
      }}
    >
      <div className="row">
        {draft !== undefined && (
          <>
            <Button tone="quiet" onClick={() => setDraft(undefined)}>
              Discard
            </Button>
            <Button type="submit" tone="primary" disabled={!isValid || changing.isPending}>
              Save
            </Button>
          </>
        )}
        <TextInput
          id={id}
          inputMode="decimal"
          aria-invalid={!isValid}
          value={draft ?? String(saved)}
          onChange={(text) => setDraft(text === String(saved) ? undefined : text)}
        />
        <span className="faint">{unit}</span>
      </div>
      {!isValid && <p className="bad">Enter a number over 0, such as 30 or 0.5.</p>}
      {changing.error && <Problem problem={changing.error} />}
    </form>
  );
}
