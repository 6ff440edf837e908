import { Settings2 } from "lucide-react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { useHub } from "../api/hooks";
import { navigate, useRoute } from "../app/route";
import { PageHeader } from "../controls/layout";
import type { TabProps } from "../servers/tabProps";
import { Calls } from "./Calls";
import { Charts } from "./Charts";
import { clearAction } from "./RecordingSettings";
import "./activity.css";

/** Every server's calls. The open call is at `#/activity/ID`. */
export function ActivityPage() {
  const [, item] = useRoute();
  const clear = clearAction(useHub(), null);
  const settings = { label: "Choose how long calls are kept", icon: Settings2, run: () => navigate("preferences") };
  useRegisterActions([clear, settings]);
  return (
    <>
      <PageHeader
        title="Activity"
        note={<span className="clip">Every tool call by a client or by you, but not by a test</span>}
      >
        <ActionButton action={clear} tone="quiet" />
        <ActionButton action={settings} show="icon" />
      </PageHeader>
      <Calls route={["activity"]} item={item} />
    </>
  );
}

/** One server's calls, under its charts. */
export function ActivityTab({ server: { name }, item }: TabProps) {
  useRegisterActions([clearAction(useHub(), name)]);
  return (
    <>
      <Charts server={name} hideInLowWindow={item !== undefined} />
      <Calls server={name} route={["servers", name, "activity"]} item={item} />
    </>
  );
}
