import { useHub, useReply } from "../api/hooks";
import { Setting, Switch } from "../controls/inputs";
import { Section } from "../controls/layout";
import { reportFailure } from "../controls/Toasts";
import { counted } from "../text/quantities";

export function UpdateSettings() {
  const hub = useHub();
  const info = useReply("hub_info", {}).data;
  if (!info) return null;
  const setChecking = (value: boolean) =>
    hub.send("change_setting", { key: "check_for_updates", value }).catch(reportFailure);
  const note = `Asks the registries of your locked servers once a day. Nothing is installed unasked, and a release is offered once it is ${counted(info.min_release_age_days, "day")} old.`;
  return (
    <Section title="Updates of servers">
      <div className="card">
        <Setting label="Check in the background" note={note}>
          {(id) => <Switch id={id} value={info.check_for_updates} onChange={setChecking} />}
        </Setting>
      </div>
    </Section>
  );
}
