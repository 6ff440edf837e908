import type { PathStatus, UnlinkReport } from "../api/generated";
import { useReply, useSend } from "../api/hooks";
import { Button } from "../controls/Button";
import { confirm } from "../controls/Dialog";
import { Setting } from "../controls/inputs";
import { Section } from "../controls/layout";
import { reportDone, reportFailure, reportNotes } from "../controls/Toasts";

/** What an installer or an uninstaller would do, on the systems that have none that can. */
export function InstallationSection() {
  return (
    <Section title="Installation">
      <div className="card wrap">
        <AddToPath />
        <UnlinkAll />
      </div>
    </Section>
  );
}

function AddToPath() {
  const status = useReply("path_status", {}).data;
  const add = useSend("add_to_path");
  return (
    <Setting label="In a terminal" note={status && (add.data ?? describePath(status))}>
      {() =>
        status?.state === "missing" && (
          <Button disabled={add.isPending} onClick={() => add.mutate({}, { onError: reportFailure })}>
            Add to PATH
          </Button>
        )
      }
    </Setting>
  );
}

function describePath(status: PathStatus) {
  const command = <code>patchbay</code>;
  switch (status.state) {
    case "on_path":
      return <>The {command} command is on your PATH.</>;
    case "missing":
      return <>The {command} command is not on your PATH.</>;
    case "other_copy":
      return (
        <>
          Your PATH has another copy of {command}: <code>{status.program}</code>
        </>
      );
  }
}

function UnlinkAll() {
  const linked = useReply("find_clients", {}).data?.filter((found) => found.can_unlink);
  const titles = [...new Set(linked?.map((found) => found.title))];
  const unlink = useSend("unlink_all");
  const unlinkAfterAsking = async () => {
    const body = `Servers and their keys go back into the settings of: ${titles.join(", ")}. They also stay saved in Patchbay.`;
    if (await confirm({ title: "Unlink every client?", body, verb: "Unlink" })) {
      unlink.mutate({ dry_run: false }, { onSuccess: reportUnlinking, onError: reportFailure });
    }
  };
  const note =
    linked?.length === 0 ? "No client is linked." : "A linked client cannot reach its servers once Patchbay is gone.";
  return (
    <Setting label="Before you remove Patchbay" note={note}>
      {() => (
        <Button disabled={titles.length === 0 || unlink.isPending} onClick={() => void unlinkAfterAsking()}>
          Unlink every client…
        </Button>
      )}
    </Setting>
  );
}

function reportUnlinking({ unlinked, failed }: UnlinkReport): void {
  for (const { error } of failed) reportFailure(error);
  reportNotes(unlinked.flatMap((preview) => preview.notes));
  if (failed.length === 0) reportDone("Unlinked. Restart your clients.");
}
