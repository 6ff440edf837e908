import { useMutation } from "@tanstack/react-query";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import type { ToolChoice } from "../api/generated";
import { useHub, useReply, useServers } from "../api/hooks";
import { Button } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { Checkbox } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { escapeControls } from "../text/untrusted";
import { useToolNames } from "../tools/tool";
import { ToolTicks } from "../tools/ToolTicks";
import { useTicks } from "../tools/useTicks";
import { readAgain } from "./client";
import { titleOfClient } from "./title";

const ALL_TOOLS: ToolChoice = {};

export function openProfile(name: string): void {
  openDialog((close) => <ProfileDialog name={name} onClose={close} />);
}

/** A tick for each server and tool of a profile. */
function ProfileDialog({ name, onClose }: { name: string; onClose: () => void }) {
  const profile = useReply("list_profiles", {}).data?.find((profile) => profile.name === name);
  const shown = new Map(Object.entries(profile?.servers ?? {}));
  const hidden = new Map(Object.entries(profile?.hidden_servers ?? {}));
  const saved = useServers().filter(({ temporary }) => !temporary);
  const servers = [...new Set([...saved.map((server) => server.name), ...shown.keys()])];
  const laterServers = useServerTick(name, null, profile?.other_servers ?? false);
  const clients = profile?.clients.map(titleOfClient).join(", ");
  const footer = (
    <>
      <span className="faint grow">
        {clients
          ? `Each change applies at once to ${clients}. A linked client has only the servers that are ticked under Who has what.`
          : "Each change is saved at once. No client has it yet."}
      </span>
      <Button type="submit" tone="primary">
        Done
      </Button>
    </>
  );
  return (
    <Dialog title={`Profile ${name}`} onClose={onClose} onSubmit={onClose} footer={footer}>
      {profile?.problem && <Problem problem={profile.problem} />}
      <ul className="card">
        {servers.map((server) => (
          <ServerChoice
            key={server}
            profile={name}
            server={server}
            isShown={shown.has(server)}
            savedTools={shown.get(server) ?? hidden.get(server) ?? ALL_TOOLS}
          />
        ))}
        <li className="stack tight card-row client-file">
          <Checkbox value={laterServers.isTicked} onChange={laterServers.tick}>
            <span className="soft">Servers that you add later</span>
          </Checkbox>
          {laterServers.error && <Problem problem={laterServers.error} />}
        </li>
      </ul>
    </Dialog>
  );
}

/** A change of a profile. Changes wait for each other, and each is pending until the profile has been read again. */
function useProfileChange<T>(send: (value: T) => Promise<unknown>) {
  const hub = useHub();
  return useMutation({
    mutationFn: async (value: T) => {
      await send(value);
      await readAgain(hub, "list_profiles");
    },
    scope: { id: "profile" },
  });
}

/** The tick of one server or, with `null`, that of the servers that are added later. */
function useServerTick(profile: string, server: string | null, isSaved: boolean) {
  const hub = useHub();
  const ticking = useProfileChange((on: boolean) => hub.send("tick_in_profile", { name: profile, server, on }));
  // A mutation is pending only from a later task on, and a checkbox that does not follow its click at once flickers.
  const [clicked, setClicked] = useState<boolean>();
  const tick = (on: boolean) => {
    setClicked(on);
    ticking.mutate(on, { onSettled: () => setClicked(undefined) });
  };
  return { isTicked: clicked ?? isSaved, tick, error: ticking.error };
}

type ServerChoiceProps = {
  profile: string;
  server: string;
  isShown: boolean;
  /** The tools that the profile has of the server, or will have once the server is ticked. */
  savedTools: ToolChoice;
};

function ServerChoice({ profile, server, isShown, savedTools }: ServerChoiceProps) {
  const hub = useHub();
  const [open, setOpen] = useState(false);
  const { isTicked, tick, error } = useServerTick(profile, server, isShown);
  const changing = useProfileChange((tools: ToolChoice) =>
    hub.send("change_profile", { name: profile, server, tools }),
  );
  // A quick second tick must build on the first tick, which the saved profile does not show yet.
  const choice = changing.isPending ? changing.variables : savedTools;
  const hasAllTools = !choice.enabled_tools && !choice.disabled_tools?.length;
  const problem = error ?? changing.error;
  return (
    <li className="stack tight card-row client-file">
      <div className="row">
        <Checkbox value={isTicked} onChange={tick}>
          <span className="clip">{escapeControls(server)}</span>
        </Checkbox>
        <span className="grow" />
        {!isTicked && !hasAllTools && <span className="faint">Your choice of its tools is kept</span>}
        {isTicked && (
          <Button
            tone="quiet"
            icon={open ? ChevronDown : ChevronRight}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          >
            {hasAllTools ? "All tools" : "Some tools"}
          </Button>
        )}
      </div>
      {problem && <Problem problem={problem} />}
      {isTicked && open && <ProfileTools server={server} choice={choice} onChange={changing.mutate} />}
    </li>
  );
}

function ProfileTools(props: { server: string; choice: ToolChoice; onChange: (choice: ToolChoice) => void }) {
  const { server, choice, onChange } = props;
  const { data: tools, error } = useToolNames(server, { start: true });
  const ticks = useTicks({ offered: choice }, tools ?? [], ({ offered }) => onChange(offered));
  if (error) return <Problem problem={error} />;
  if (!tools) return <p className="faint">Listing its tools…</p>;
  if (tools.length === 0) return <p className="faint">It has no tools.</p>;
  return <ToolTicks ticks={ticks} />;
}
