// The resources whose changes a server tells the user of. The hub holds a subscription, so it outlasts the page.

import { useQuery } from "@tanstack/react-query";
import { Bell, BellOff, X } from "lucide-react";
import { useEffect, useState } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { diagnosis } from "../api/backend";
import type { ServerStatus } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import type { Hub } from "../api/hub";
import { reportDone } from "../controls/Toasts";
import { useHasSettled } from "../controls/useHasSettled";
import { asText, parseObject } from "../json/exact";
import { escapeControls } from "../text/untrusted";
import "./resources.css";

function useSubscriptions({ name, state }: ServerStatus): string[] | undefined {
  // Another window can change the subscriptions and a stop can end them, and the hub sends no event for that.
  const { data, refetch } = useQuery({ ...replyQuery(useHub(), "list_subscriptions", { name }), staleTime: 0 });
  useEffect(() => void refetch(), [state, refetch]);
  return data;
}

async function setSubscribed(hub: Hub, server: string, uri: string, isSubscribed: boolean): Promise<void> {
  const method = isSubscribed ? "resources/subscribe" : "resources/unsubscribe";
  const { error } = await hub.send("call", { server, method, params: JSON.stringify({ uri }), call_id: null });
  if (!error) return;
  const reason = asText(parseObject(error).message) ?? error;
  throw diagnosis("server_error", `\`${server}\` refused the subscription: ${reason}`);
}

/** `uri` is missing while a template is not filled in. */
export function SubscribeButton({ server, uri }: { server: ServerStatus; uri: string | undefined }) {
  const hub = useHub();
  const uris = useSubscriptions(server);
  const isSubscribed = uri !== undefined && !!uris?.includes(uri);
  // A second click would undo the first.
  const [presses, setPresses] = useState(0);
  const hasSettled = useHasSettled(presses) || presses === 0;
  const toggle = {
    label: isSubscribed ? "Unsubscribe" : "Subscribe",
    icon: isSubscribed ? BellOff : Bell,
    applies: uris !== undefined && uri !== undefined && hasSettled,
    run: async () => {
      setPresses(presses + 1);
      if (uri !== undefined) await setSubscribed(hub, server.name, uri, !isSubscribed);
    },
  };
  useRegisterActions([toggle]);
  return (
    <div className="row">
      <ActionButton action={toggle} />
      <span className="faint">{isSubscribed ? "Changes show in the live feed." : "Be told when it changes."}</span>
    </div>
  );
}

export function SubscriptionList({ server }: { server: ServerStatus }) {
  const hub = useHub();
  const uris = useSubscriptions(server) ?? [];
  if (uris.length === 0) return null;
  const endAction = (uri: string) => ({
    label: `End the subscription to ${uri}`,
    icon: X,
    run: async () => {
      await setSubscribed(hub, server.name, uri, false);
      reportDone(`Unsubscribed from \`${uri}\``, () => setSubscribed(hub, server.name, uri, true));
    },
  });
  return (
    <section className="subscriptions" aria-label="Subscriptions">
      <h2 className="faint">Subscriptions</h2>
      <ul>
        {uris.map((uri) => (
          <li key={uri} className="row">
            <span className="clip grow" title={uri}>
              {escapeControls(uri)}
            </span>
            <ActionButton action={endAction(uri)} show="icon" />
          </li>
        ))}
      </ul>
    </section>
  );
}
