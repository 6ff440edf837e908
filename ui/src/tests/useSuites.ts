import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import type { Diagnosis } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { navigate } from "../app/route";
import { unusedName, useDraft } from "./drafts";

const BLANK = `tools:
  - tool: NAME
    arguments: {}
    expect: {contains: TEXT}
`;

/** The files can be edited outside the window, and no event tells of that. */
const ON_EVERY_LOOK = { staleTime: 0, refetchOnWindowFocus: true };

export type Suites = ReturnType<typeof useSuites>;

/** A server's suites, the one of them that is open, and what can be done to it. */
export function useSuites(server: string, wanted: string | undefined) {
  const hub = useHub();
  const [draft, keep] = useDraft(server);
  const [failure, setFailure] = useState<Diagnosis>();
  const [busy, setBusy] = useState(false);
  const list = useQuery({ ...replyQuery(hub, "list_suites", { server }), ...ON_EVERY_LOOK });
  const names = list.data ?? [];
  const name = draft?.name ?? names.find((candidate) => candidate === wanted) ?? names[0];
  const isNew = draft?.base === null;
  const file = useQuery({
    ...replyQuery(hub, "get_suite", { server, name: name ?? "" }),
    ...ON_EVERY_LOOK,
    enabled: name !== undefined && !isNew,
  });

  /** Gives whether `work` succeeded. Its failure stays beside the suite. */
  async function attempt(work: () => Promise<void>): Promise<boolean> {
    setBusy(true);
    const problem = await work().catch((problem: Diagnosis) => problem);
    setFailure(problem ?? undefined);
    setBusy(false);
    return !problem;
  }
  const readAgain = (method: "list_suites" | "get_suite") => hub.refresh({ queryKey: [method, { server }] });

  return {
    loaded: !list.isPending,
    names,
    name,
    draft,
    isNew,
    busy,
    text: draft?.text ?? file.data,
    problem: failure ?? list.error ?? file.error,
    open: (name: string) => navigate("servers", server, "tests", name),
    edit: (text: string) => name !== undefined && keep({ name, base: file.data ?? null, ...draft, text }),
    rename: (name: string) => draft && keep({ ...draft, name }),
    begin: () => keep({ name: unusedName(names), text: BLANK, base: null }),
    beginFromTools: () =>
      attempt(async () =>
        keep({ name: unusedName(names), text: await hub.send("draft_suite", { server }), base: null }),
      ),
    discard: () => {
      keep();
      setFailure(undefined);
      void readAgain("get_suite");
    },
    save: () =>
      attempt(async () => {
        if (!draft) return;
        await hub.send("save_suite", { server, name: draft.name, text: draft.text, before: draft.base });
        hub.queries.setQueryData(["get_suite", { server, name: draft.name }], draft.text);
        await readAgain("list_suites");
        navigate("servers", server, "tests", draft.name);
        keep();
      }),
    remove: (name: string) =>
      attempt(async () => {
        await hub.send("remove_suite", { server, name });
        await readAgain("list_suites");
      }),
  };
}
