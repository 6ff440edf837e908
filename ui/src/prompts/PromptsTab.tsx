import { MessageSquareText } from "lucide-react";
import type { Lists } from "../api/generated";
import { useHub } from "../api/hooks";
import { type Callable, CallEditor } from "../calls/CallEditor";
import { completer } from "../calls/completion";
import { asList, asObject, asText, parseObject } from "../json/exact";
import { Catalog } from "../servers/Catalog";
import type { TabProps } from "../servers/tabProps";

/** A prompt lists its arguments without a schema, so each gets a schema of strings for its form. */
function readPrompts({ prompts }: Lists): Callable[] {
  return prompts.map((definition) => {
    const prompt = parseObject(definition);
    const name = asText(prompt.name) ?? "";
    const fields = asList(prompt.arguments).map(asObject);
    const schema = {
      type: "object",
      properties: Object.fromEntries(
        fields.map((field) => [asText(field.name) ?? "", { type: "string", description: field.description }]),
      ),
      required: fields.flatMap((field) => (field.required === true ? (asText(field.name) ?? []) : [])),
    };
    return { id: name, label: name, description: asText(prompt.description), schema, definition };
  });
}

export function PromptsTab(props: TabProps) {
  const hub = useHub();
  return (
    <Catalog {...props} noun="prompts" icon={MessageSquareText} read={readPrompts}>
      {(prompt, lists) => (
        <CallEditor
          server={props.server}
          method="prompts/get"
          verb="Get"
          callable={prompt}
          params={(values) => ({ name: prompt.id, arguments: values })}
          suggest={completer(hub, props.server, lists, { type: "ref/prompt", name: prompt.id })}
        />
      )}
    </Catalog>
  );
}
