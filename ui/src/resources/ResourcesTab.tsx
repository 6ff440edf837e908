import { Braces, FileText } from "lucide-react";
import type { Lists } from "../api/generated";
import { useHub } from "../api/hooks";
import { CallEditor } from "../calls/CallEditor";
import { completer } from "../calls/completion";
import { Badge } from "../controls/layout";
import { validate } from "../forms/validate";
import { asObject, asText, type JsonObject, parseObject } from "../json/exact";
import { Catalog } from "../servers/Catalog";
import type { TabProps } from "../servers/tabProps";
import { SubscribeButton, SubscriptionList } from "./Subscriptions";
import { expand, variablesOf } from "./uriTemplate";

/** Reads a resource or a template. A template's variables become the fields of its form. */
function readResource(definition: string, isTemplate: boolean) {
  const resource = parseObject(definition);
  const uri = asText(isTemplate ? resource.uriTemplate : resource.uri) ?? "";
  const variables = isTemplate ? variablesOf(uri) : [];
  return {
    id: uri,
    label: asText(resource.name) ?? uri,
    description: asText(resource.description),
    mimeType: asText(resource.mimeType),
    mark: isTemplate && <Braces className="faint" aria-label="Template" />,
    uriFor: (values: JsonObject) => (isTemplate ? expand(uri, values) : uri),
    schema: {
      type: "object",
      properties: Object.fromEntries(variables.map(({ name }) => [name, { type: "string" }])),
      required: variables.filter(({ required }) => required).map(({ name }) => name),
    },
    definition,
  };
}

function readResources({ resources, templates }: Lists) {
  return [...resources.map((text) => readResource(text, false)), ...templates.map((text) => readResource(text, true))];
}

function offersSubscriptions({ capabilities }: Lists): boolean {
  return asObject(parseObject(capabilities).resources).subscribe === true;
}

export function ResourcesTab(props: TabProps) {
  const hub = useHub();
  const { server } = props;
  return (
    <Catalog
      {...props}
      noun="resources"
      icon={FileText}
      read={readResources}
      belowList={<SubscriptionList server={server} />}
    >
      {(resource, lists) => (
        <CallEditor
          server={server}
          method="resources/read"
          verb="Read"
          callable={resource}
          params={(values) => ({ uri: resource.uriFor(values) })}
          suggest={completer(hub, server, lists, { type: "ref/resource", uri: resource.id })}
          badges={
            <>
              <span className="mono soft wrap">{resource.id}</span>
              {resource.mimeType && <Badge>{resource.mimeType}</Badge>}
            </>
          }
          extras={(values) => {
            if (!offersSubscriptions(lists)) return null;
            const isComplete = values && validate(resource.schema, values).size === 0;
            return <SubscribeButton server={server} uri={isComplete ? resource.uriFor(values) : undefined} />;
          }}
        />
      )}
    </Catalog>
  );
}
