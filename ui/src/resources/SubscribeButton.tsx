import { Bell, BellOff } from "lucide-react";
import { useOffer } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { diagnosis } from "../api/backend";
import { useHub } from "../api/hooks";
import { Store, useStore } from "../api/store";
import { asText, parseObject } from "../json/exact";

const subscriptions = new Store<string[]>([]);

/** Subscribes to a resource, whose updates then show in the live feed. */
export function SubscribeButton({ server, uri }: { server: string; uri: string }) {
  const hub = useHub();
  const key = JSON.stringify([server, uri]);
  const subscribed = useStore(subscriptions).includes(key);
  const toggle = {
    label: subscribed ? "Unsubscribe" : "Subscribe",
    icon: subscribed ? BellOff : Bell,
    run: async () => {
      const method = subscribed ? "resources/unsubscribe" : "resources/subscribe";
      const { error } = await hub.send("call", { server, method, params: JSON.stringify({ uri }), call_id: null });
      if (error) throw diagnosis("server_error", asText(parseObject(error).message) ?? error);
      subscriptions.update((keys) => (subscribed ? keys.filter((other) => other !== key) : [...keys, key]));
    },
  };
  useOffer([toggle]);
  return <ActionButton action={toggle} show="icon" />;
}
