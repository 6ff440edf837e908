import { useMutation, useQuery } from "@tanstack/react-query";
import { ActionButton } from "../actions/ActionButton";
import { RecordingSettings } from "../activity/RecordingSettings";
import type { Backend } from "../api/backend";
import type { HubInfo } from "../api/generated";
import { useHub, useReply } from "../api/hooks";
import { useAppActions } from "../app/actions";
import { Button, CopyButton } from "../controls/Button";
import { Setting, Switch } from "../controls/inputs";
import { PageBody, PageHeader, Section } from "../controls/layout";
import { reportDone, reportFailure } from "../controls/Toasts";
import { UpdateSettings } from "../packages/UpdateSettings";
import { SecretsSection } from "../secrets/SecretsSection";
import { InstallationSection } from "./InstallationSection";
import { preference, usePreference } from "./preferences";

/** What each kind of hub runs in. */
const HOSTS: Record<HubInfo["kind"], string> = {
  desktop: "the desktop app",
  background: "a background process",
  command: "a command",
  serve: "patchbay serve",
};

export function PreferencesPage() {
  const { desktop } = useHub().backend;
  const { quit } = useAppActions();
  const info = useReply("hub_info", {}).data;
  const [remembered, setRemembered] = usePreference("lastArguments");
  const forget = () => {
    setRemembered({});
    reportDone("Forgot all arguments", async () => setRemembered({ ...remembered, ...preference("lastArguments") }));
  };
  return (
    <>
      <PageHeader title="Preferences" />
      <PageBody narrow>
        <Section title="General">
          <div className="card">
            {desktop && <StartAtLogin desktop={desktop} />}
            <Setting
              label="Remembered arguments"
              note="Each tool's last arguments are kept, except stored keys and password-like ones."
            >
              {() => (
                <Button disabled={Object.keys(remembered).length === 0} onClick={forget}>
                  Forget all
                </Button>
              )}
            </Setting>
          </div>
        </Section>
        <UpdateSettings />
        <SecretsSection />
        <RecordingSettings />
        <InstallationSection />
        {info && (
          <Section title="About">
            <div className="card wrap">
              <Setting label="Servers file" note={<code>{info.config_path}</code>}>
                {() => <CopyButton label="Copy the file's path" text={info.config_path} />}
              </Setting>
              <Setting label="Command line" note={<code>{info.command}</code>}>
                {() => <CopyButton label="Copy the program's path" text={info.command} />}
              </Setting>
              <Setting
                label={`Patchbay ${info.version}`}
                note={`It runs in ${HOSTS[info.kind]}, as process ${info.pid}.`}
              >
                {() => desktop && <ActionButton action={quit} />}
              </Setting>
            </div>
          </Section>
        )}
      </PageBody>
    </>
  );
}

function StartAtLogin({ desktop }: { desktop: NonNullable<Backend["desktop"]> }) {
  const { data = false, refetch } = useQuery({ queryKey: ["starts_at_login"], queryFn: desktop.startsAtLogin });
  const { mutate } = useMutation({
    mutationFn: desktop.setStartsAtLogin,
    onError: reportFailure,
    onSettled: () => refetch(),
  });
  const note = useReply("hub_info", {}).data?.connect_env.PATCHBAY_HOME
    ? "In the tray, with no window. You chose another folder with the variable PATCHBAY_HOME, so set that for your login too."
    : "In the tray, with no window, so that your servers are there for clients.";
  return (
    <Setting label="Start at login" note={note}>
      {(id) => <Switch id={id} value={data} onChange={(enabled) => mutate(enabled)} />}
    </Setting>
  );
}
