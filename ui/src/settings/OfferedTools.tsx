import type { ServerStatus, ToolChoice } from "../api/generated";
import { Section } from "../controls/layout";
import { asList } from "../json/exact";
import { useToolNames } from "../tools/tool";
import { ToolTicks } from "../tools/ToolTicks";
import { useTicks } from "../tools/useTicks";
import { bindEntry, type EntryProps, textOf } from "./bindEntry";
import { field, withFields } from "./entry";
import { UnlistedTools } from "./UnlistedTools";

/** A tick for each tool that clients may see. */
export function OfferedTools({ server, entry, onChange }: EntryProps & { server: ServerStatus }) {
  const listed = useToolNames(server.name).data ?? [];
  const enabled = field(entry, "enabled_tools");
  const choice = {
    enabled_tools: Array.isArray(enabled) ? enabled.map(textOf) : undefined,
    disabled_tools: asList(field(entry, "disabled_tools")).map(textOf),
  };
  // A disabled tool that the server no longer lists keeps its box, so that its rule can be removed.
  const tools = [...new Set([...listed, ...choice.disabled_tools.filter((name) => !name.includes("*"))])];
  const ticks = useTicks<{ offered: ToolChoice }>({ offered: choice }, tools, ({ offered }) => {
    const { enabled_tools, disabled_tools } = offered;
    onChange(withFields(entry, { enabled_tools, disabled_tools: disabled_tools?.length ? disabled_tools : undefined }));
  });
  if (server.listed_at_ms === null) {
    return (
      <Section title="Tools hidden from clients" note="Clients can neither see nor call these.">
        <UnlistedTools server={server} noun="hidden tool" {...bindEntry({ entry, onChange }).json("disabled_tools")} />
      </Section>
    );
  }
  if (tools.length === 0) return null;
  return (
    <Section
      title="Tools offered to clients"
      note="Clients can neither see nor call a tool that you untick. You can still run it here."
    >
      <ToolTicks ticks={ticks} />
    </Section>
  );
}
