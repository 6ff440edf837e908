import { ENTRY_KEYS, ENTRY_LABELS, type ServerStatus } from "../api/generated";
import { Select, Setting, Switch } from "../controls/inputs";
import { Section } from "../controls/layout";
import { asList } from "../json/exact";
import { bindEntry, type EntryProps, textOf } from "../settings/bindEntry";
import { SecondsInput } from "../settings/SecondsInput";
import { UnlistedTools } from "../settings/UnlistedTools";
import { useToolNames } from "../tools/tool";
import { ToolTicks } from "../tools/ToolTicks";
import { useTicks } from "../tools/useTicks";

const ON_CHANGE = [
  ["", "Tell me"],
  ["hold", "Hold until I approve"],
] as const;
const RECORD = [
  ["", "Everything"],
  ["metadata", "No arguments or results"],
] as const;

/** Which of a server's calls and tools wait for the user, and what Activity keeps of its calls. */
export function OversightFields({ server, ...props }: EntryProps & { server: ServerStatus }) {
  const { json, choice } = bindEntry(props);
  const names = useToolNames(server.name).data ?? [];
  const askTools = json("ask_tools");
  const rules = asList(askTools.value).map(textOf);
  const ticks = useTicks({ asked: rules }, names, ({ asked }) =>
    askTools.onChange(asked.length > 0 ? asked : undefined),
  );
  return (
    <>
      <Section title={ENTRY_LABELS.ask_tools} note="A client's call of such a tool waits until you allow it.">
        {names.length > 0 && <ToolTicks ticks={ticks} verb="Ask before" />}
        {server.listed_at_ms === null && <UnlistedTools server={server} noun="tool" {...askTools} />}
        <div className="card entry-behaviour">
          <Setting label="Ask before every call" note="Also for tools that it adds later. Your own calls never wait.">
            {(id) => (
              <Switch
                id={id}
                value={ticks.pendingForAll ?? rules.includes("*")}
                onChange={(on) => ticks.tick(null, on)}
              />
            )}
          </Setting>
          <Setting
            label={ENTRY_LABELS.ask_timeout_s}
            note="A call that you have not allowed by then is denied. 0 is no limit."
          >
            {(id) => (
              <SecondsInput id={id} placeholder={String(ENTRY_KEYS.ask_timeout_s.default)} {...json("ask_timeout_s")} />
            )}
          </Setting>
        </div>
      </Section>
      <Section title="Changed tools and Activity">
        <div className="card entry-behaviour">
          <Setting
            label="When a tool changes"
            note="An update can change what a tool tells the model. A held tool is kept from clients until you approve its change."
          >
            {(id) => <Select id={id} options={ON_CHANGE} {...choice("on_tool_change")} />}
          </Setting>
          <Setting label="Keep in Activity" note="Who called which tool, when, and how it went is always kept.">
            {(id) => <Select id={id} options={RECORD} {...choice("record")} />}
          </Setting>
        </div>
      </Section>
    </>
  );
}
