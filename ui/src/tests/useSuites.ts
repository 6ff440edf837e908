import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { asDiagnosis } from "../api/backend";
import type { Diagnosis } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { href, navigate } from "../app/route";
import { unusedName, useDraft } from "./drafts";

const NEW_SUITE_TEXT = `# Each case calls a tool, and says what to expect of the reply.
tools:
  - tool: NAME
    arguments: {}
    expect: {contains: TEXT}
`;

/** Suites can be edited outside the window, and the hub sends no event for that. */
export const ALWAYS_REFETCH = { staleTime: 0, refetchOnWindowFocus: true };

export type Suites = ReturnType<typeof useSuites>;

/** A server's suites, the suite that is open, and what can be done to it. */
export function useSuites(server: string, nameInRoute: string | undefined) {
  const hub = useHub();
  const [draft, setDraft] = useDraft(server);
  const [failure, setFailure] = useState<Diagnosis>();
  // True while a suite is being drafted, saved or deleted.
  const [busy, setBusy] = useState(false);
  const list = useQuery({ ...replyQuery(hub, "list_suites", { server }), ...ALWAYS_REFETCH });
  const names = list.data ?? [];
  const name = draft?.name ?? names.find((candidate) => candidate === nameInRoute) ?? names[0];
  const isNew = draft?.base === null;
  const file = useQuery({
    ...replyQuery(hub, "get_suite", { server, name: name ?? "" }),
    ...ALWAYS_REFETCH,
    enabled: name !== undefined && !isNew,
  });

  /** Returns whether `work` succeeded. A failure is shown beside the suite. */
  async function attempt(work: () => Promise<void>): Promise<boolean> {
    setBusy(true);
    try {
      await work();
      setFailure(undefined);
      return true;
    } catch (error) {
      setFailure(asDiagnosis(error));
      return false;
    } finally {
      setBusy(false);
    }
  }
  const refetch = (method: "list_suites" | "get_suite") => hub.refresh({ queryKey: [method, { server }] });

  const saveOver = (before: string | null) =>
    attempt(async () => {
      if (!draft) return;
      const saved = await hub.send("save_suite", { server, name: draft.name, text: draft.text, before });
      hub.queries.setQueryData(["get_suite", { server, name: draft.name }], saved);
      await refetch("list_suites");
      // The user may have gone to another view while the suite was being saved.
      const isOnThisTab = `${location.hash}/`.startsWith(`${href("servers", server, "tests")}/`);
      if (isOnThisTab) navigate("servers", server, "tests", draft.name);
      setDraft(undefined);
    });

  return {
    loaded: !list.isPending,
    names,
    name,
    draft,
    isNew,
    busy,
    text: draft?.text ?? file.data,
    /** Whether the saved file is no longer the one that the draft began from. */
    hasChangedElsewhere: !!draft && !isNew && !busy && file.data !== undefined && file.data !== draft.base,
    problem: failure ?? list.error ?? (draft ? null : file.error),
    open: (name: string) => {
      setFailure(undefined);
      navigate("servers", server, "tests", name);
    },
    edit: (text: string) => {
      setFailure(undefined);
      if (draft) setDraft({ ...draft, text });
      else if (name !== undefined) setDraft({ name, text, base: file.data ?? null });
    },
    rename: (name: string) => {
      setFailure(undefined);
      if (draft) setDraft({ ...draft, name });
    },
    begin: () => setDraft({ name: unusedName(names), text: NEW_SUITE_TEXT, base: null }),
    beginFromTools: () =>
      attempt(async () => {
        const text = await hub.send("draft_suite", { server });
        setDraft({ name: unusedName(names), text, base: null });
      }),
    discard: () => {
      setDraft(undefined);
      setFailure(undefined);
      void refetch("get_suite");
    },
    save: () => saveOver(draft?.base ?? null),
    /** Saves the draft in place of `savedText`, which need not be the text that it began from. */
    replace: (savedText: string) => saveOver(savedText),
    remove: (name: string) =>
      attempt(async () => {
        await hub.send("remove_suite", { server, name });
        await refetch("list_suites");
      }),
  };
}
