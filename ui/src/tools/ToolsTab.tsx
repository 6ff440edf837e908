import { EyeOff, Wrench } from "lucide-react";
import type { Lists } from "../api/generated";
import { CallEditor } from "../calls/CallEditor";
import { Badge } from "../controls/layout";
import { Catalog } from "../servers/Catalog";
import type { TabProps } from "../servers/tabProps";
import { saveAsTestAction, shownCallOf } from "../tests/saveAsTest";
import { readTool } from "./tool";

function readTools({ tools, disabled_tools }: Lists) {
  return tools.map(readTool).map((tool) => ({
    ...tool,
    id: tool.name,
    label: tool.name,
    mark: disabled_tools.includes(tool.name) && <EyeOff className="faint" aria-label="Hidden from clients" />,
  }));
}

/** A server's tools, and a form with which the user calls the selected tool. */
export function ToolsTab(props: TabProps) {
  return (
    <Catalog {...props} noun="tools" icon={Wrench} read={readTools}>
      {(tool) => (
        <CallEditor
          server={props.server}
          method="tools/call"
          verb="Run"
          callable={tool}
          params={(values) => ({ name: tool.name, arguments: values })}
          resultActions={(call) => [saveAsTestAction(shownCallOf(props.server.name, tool.name, call))]}
          badges={
            <>
              {tool.readOnly && <Badge>read-only</Badge>}
              {tool.destructive && <Badge tone="warn">may delete or overwrite</Badge>}
              {tool.mark && <Badge>hidden from clients</Badge>}
            </>
          }
        />
      )}
    </Catalog>
  );
}
