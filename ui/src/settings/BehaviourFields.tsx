import { DEFAULT_IDLE_TIMEOUT_S, ENTRY_KEYS, ENTRY_LABELS } from "../api/generated";
import { Select, Setting, Switch } from "../controls/inputs";
import { Section } from "../controls/layout";
import { bindEntry, type EntryProps } from "./bindEntry";
import { SecondsInput } from "./SecondsInput";

const STARTS = [
  ["", "On its first call"],
  ["always", "With Patchbay"],
] as const;
const SCOPES = [
  ["", "Shared by all"],
  ["project", "One per project"],
  ["session", "One per connection"],
] as const;
const ENVIRONMENTS = [
  ["", "Those of your terminal"],
  ["client", "Those of its client"],
  ["minimal", "Only the essentials"],
] as const;

/** When a server runs, and for whom. */
export function BehaviourFields(props: EntryProps) {
  const { json, choice } = bindEntry(props);
  const disabled = json("disabled");
  const isLinked = json("environment").value === "client";
  const automaticStop = isLinked
    ? "when its last client goes"
    : `${DEFAULT_IDLE_TIMEOUT_S / 60} minutes after its last client has gone, or after one minute if it has had no call`;

  return (
    <Section title="Behaviour">
      <div className="card entry-behaviour">
        <Setting label="Enabled" note="A disabled server never starts, and clients do not see it.">
          {(id) => (
            <Switch
              id={id}
              value={disabled.value !== true}
              onChange={(on) => disabled.onChange(on ? undefined : true)}
            />
          )}
        </Setting>
        <Setting label="Start" note="Clients see its tools either way.">
          {(id) => <Select id={id} options={STARTS} {...choice("start")} />}
        </Setting>
        <Setting
          label={ENTRY_LABELS.scope}
          note="Which clients share one running copy. A browser or a Git server needs one per project or connection."
        >
          {(id) => <Select id={id} options={SCOPES} {...choice("scope")} />}
        </Setting>
        <Setting
          label={ENTRY_LABELS.environment}
          note="The environment variables that it gets, besides those that you set above."
        >
          {(id) => <Select id={id} options={ENVIRONMENTS} {...choice("environment")} />}
        </Setting>
        <Setting label={ENTRY_LABELS.idle_stop_s} note={`Automatic is ${automaticStop}. 0 is never.`}>
          {(id) => <SecondsInput id={id} placeholder="automatic" {...json("idle_stop_s")} />}
        </Setting>
        <Setting
          label={ENTRY_LABELS.start_timeout_s}
          note="Allow for the download at a first start with npx or uvx. 0 is no limit."
        >
          {(id) => (
            <SecondsInput
              id={id}
              placeholder={String(ENTRY_KEYS.start_timeout_s.default)}
              {...json("start_timeout_s")}
            />
          )}
        </Setting>
        <Setting
          label={ENTRY_LABELS.call_timeout_s}
          note="How long a call may go without an answer or a sign of progress. 0 is no limit."
        >
          {(id) => (
            <SecondsInput id={id} placeholder={String(ENTRY_KEYS.call_timeout_s.default)} {...json("call_timeout_s")} />
          )}
        </Setting>
      </div>
    </Section>
  );
}
