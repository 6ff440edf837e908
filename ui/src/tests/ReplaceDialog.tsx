import { useQuery } from "@tanstack/react-query";
import { replyQuery, useHub } from "../api/hooks";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { Problem } from "../controls/Problem";
import { Difference } from "../editor/Difference";
import type { Draft } from "./drafts";
import { ALWAYS_REFETCH } from "./useSuites";

type Props = { server: string; draft: Draft; onReplace: (savedText: string) => void; onClose: () => void };

/** Shows how a draft differs from a file that was changed elsewhere, before the draft replaces that file. */
export function ReplaceDialog({ server, draft, onReplace, onClose }: Props) {
  const query = replyQuery(useHub(), "get_suite", { server, name: draft.name });
  const { data: savedText, error, isFetching } = useQuery({ ...query, ...ALWAYS_REFETCH });
  const replace = () => {
    onClose();
    if (savedText !== undefined) onReplace(savedText);
  };
  const footer = (
    <>
      <Button onClick={onClose}>Keep editing</Button>
      <Button tone="danger" disabled={savedText === undefined || isFetching} onClick={replace}>
        Replace the file
      </Button>
    </>
  );
  return (
    <Dialog title={`Replace ${draft.name} with your text?`} size="large" onClose={onClose} footer={footer}>
      {error && <Problem problem={error} />}
      {savedText !== undefined && (
        <Difference label="Changes" titles={["Saved file", "Your text"]} before={savedText} after={draft.text} />
      )}
    </Dialog>
  );
}
