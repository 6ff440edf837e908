import { Select, Setting, Switch, TextInput } from "../controls/inputs";
import { Section } from "../controls/layout";
import { readNumber } from "../json/exact";
import { binder, type EntryProps } from "./binder";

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
  ["", "Your login shell's"],
  ["client", "Its client's"],
  ["minimal", "Only the essentials"],
] as const;

/** When a server runs, and for whom. */
export function BehaviourFields(props: EntryProps) {
  const { json, text, choice } = binder(props);
  const disabled = json("disabled");
  const isLinked = json("environment").value === "client";
  const automaticStop = isLinked ? "when its last client goes" : "15 minutes after its last client has gone";
  const seconds = (key: string, placeholder: string) => (id: string) => (
    <div className="row entry-seconds">
      <TextInput
        id={id}
        inputMode="decimal"
        placeholder={placeholder}
        value={text(key).value}
        // The entry's text would respell "1.0" while it is being typed, so only a settled number is stored as one.
        onChange={(typed) =>
          json(key).onChange(typeof readNumber(typed) === "number" ? Number(typed) : typed || undefined)
        }
      />
      <span className="faint">s</span>
    </div>
  );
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
          {(id) => <Select id={id} options={STARTS} {...choice("start", "on-demand")} />}
        </Setting>
        <Setting label="Scope" note="Give a browser or a repository server a copy per project or connection.">
          {(id) => <Select id={id} options={SCOPES} {...choice("scope", "shared")} />}
        </Setting>
        <Setting label="Inherited variables" note="A linked server gets those of the client that calls it.">
          {(id) => <Select id={id} options={ENVIRONMENTS} {...choice("environment", "login")} />}
        </Setting>
        <Setting label="Stop when idle" note={`Automatic is ${automaticStop}. 0 is never.`}>
          {seconds("idle_stop_s", "automatic")}
        </Setting>
        <Setting label="Start timeout" note="A first npx or uvx run downloads its package.">
          {seconds("start_timeout_s", "120")}
        </Setting>
        <Setting label="Call timeout" note="The silence allowed in a call. Progress restarts the clock.">
          {seconds("call_timeout_s", "300")}
        </Setting>
      </div>
    </Section>
  );
}
