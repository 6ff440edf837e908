import { useMutation, useQuery } from "@tanstack/react-query";
import { Check, Clock, Undo2 } from "lucide-react";
import { useEffect, useEffectEvent, useMemo, useState } from "react";
import { useRegisterActions } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { ENTRY_KEYS, type ServerStatus } from "../api/generated";
import { replyQuery, useHub } from "../api/hooks";
import { useStore } from "../api/store";
import { Button } from "../controls/Button";
import { Setting } from "../controls/inputs";
import { Empty, PageBody } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { reportDone, reportNotes } from "../controls/Toasts";
import { OversightFields } from "../oversight/OversightFields";
import { serverActions } from "../servers/actions";
import { RunningCopies } from "../servers/RunningCopies";
import { useServerValue } from "../servers/serverStore";
import { STATES } from "../servers/State";
import type { TabProps } from "../servers/tabProps";
import { SignInSetting } from "../signin/SignInSetting";
import { Sentence } from "../text/Sentence";
import { ticksInFlight } from "../tools/useTicks";
import { BehaviourFields } from "./BehaviourFields";
import { type Draft, drafts, earlierSettings, isChanged, rebase } from "./draft";
import { EarlierSettings } from "./EarlierSettings";
import { type Entry, type EntryKey, field, readEntry, withFields } from "./entry";
import { EntryEditor } from "./EntryEditor";
import { OfferedTools } from "./OfferedTools";
import { saveTyped, type TypedServer } from "./saving";
import { isSameValue } from "./textEdits";

/** Edits a server's name and entry. Changes are a draft until they are saved. */
export function SettingsTab({ server }: TabProps) {
  if (!server.temporary) return <SavedEntry server={server} />;
  return <Empty icon={Clock} title="This server is temporary" note="It is not saved, and is gone once it stops." />;
}

function SavedEntry({ server }: { server: ServerStatus }) {
  // A cached reply could be that of an earlier server with this name.
  const { data, error } = useQuery({ ...replyQuery(useHub(), "get_entry", { name: server.name }), gcTime: 0 });
  if (data !== undefined) return <Editor server={server} saved={data} />;
  return <PageBody narrow>{error && <Problem problem={error} />}</PageBody>;
}

function Editor({ server, saved }: { server: ServerStatus; saved: string }) {
  const hub = useHub();
  const key = { server: server.name };
  const stored = useServerValue(drafts, key);
  const rebased = useMemo(() => rebase(stored ?? { text: saved, base: saved }, saved), [stored, saved]);
  const saving = useMutation({
    mutationFn: (typed: TypedServer) =>
      drafts.setDuring(key, async (setDraft) => {
        const earlierBefore = earlierSettings.get(key);
        earlierSettings.set(key, { name: server.name, text: saved });
        const notes = await saveTyped(hub, typed).catch((failure) => {
          earlierSettings.set(key, earlierBefore);
          throw failure;
        });
        reportNotes(notes);
        await hub.refresh({ queryKey: ["get_entry", { name: typed.name }] });
        const latest = drafts.get({ server: typed.name }) ?? drafts.get(key);
        const wasEditedMeanwhile = latest !== undefined && latest.text !== typed.text;
        setDraft(wasEditedMeanwhile ? { text: latest.text, base: typed.text } : undefined);
      }),
  });
  // What a save under way changes in the file is no change from elsewhere.
  const clashes = saving.isPending ? [] : rebased.clashes;
  const draft = stored && (saving.isPending || clashes.length > 0) ? stored : rebased.draft;
  const entry = useMemo(() => readEntry(draft.text), [draft.text]);
  const typedName = draft.newName ?? server.name;
  const name = typedName.trim();

  const edit = (change: Partial<Draft>) => {
    const edited = { ...draft, ...change };
    drafts.set(key, isChanged(edited) ? edited : undefined);
    if (saving.isError) saving.reset();
  };
  const editName = (typed: string) => edit({ newName: typed === server.name ? undefined : typed });
  const editing = { entry, onChange: (text: string) => edit({ text }) };

  // A tick reaches the draft only once the hub has turned it into a rule, so saving waits for that.
  const isTicking = useStore(ticksInFlight) > 0;
  const isComplete = !entry.error && name !== "" && clashes.length === 0;

  const saveDraft = () => {
    if (stored === undefined || !isComplete) return;
    drafts.set(key, draft);
    saving.mutate({ name, text: draft.text, saved: { name: server.name, base: draft.base } });
  };
  const [savesAfterTicks, setSavesAfterTicks] = useState(false);
  const saveAfterTicks = useEffectEvent(() => {
    setSavesAfterTicks(false);
    saveDraft();
  });
  useEffect(() => {
    if (savesAfterTicks && !isTicking) saveAfterTicks();
  }, [savesAfterTicks, isTicking]);

  const save = {
    label: "Save the settings",
    shortLabel: "Save",
    icon: Check,
    shortcut: "mod+s",
    applies: (stored !== undefined || isTicking) && isComplete && !saving.isPending,
    run: () => (isTicking ? setSavesAfterTicks(true) : saveDraft()),
  };
  const discard = {
    label: "Discard the changes",
    shortLabel: "Discard",
    icon: Undo2,
    applies: stored !== undefined && !saving.isPending,
    run: () => {
      drafts.discard(key, (restore) => reportDone(`Discarded your changes to ${server.name}`, restore));
      saving.reset();
    },
  };
  useRegisterActions([save, discard]);

  const mayHaveSeveralCopies = server.scope !== "shared" || server.environment === "client" || server.asks_questions;
  const maySignIn = server.authorization !== null && server.authorization !== "token";

  return (
    <div className="entry-page" data-form>
      <PageBody narrow>
        <EntryEditor name={typedName} savedName={server.name} onRename={editName} {...editing}>
          <BehaviourFields {...editing} />
          <OfferedTools server={server} {...editing} />
          <OversightFields server={server} {...editing} />
        </EntryEditor>
        {mayHaveSeveralCopies && (
          <RunningCopies
            server={server}
            onShare={() => edit({ text: withFields(entry, { scope: "shared", environment: "login" }) })}
          />
        )}
        {maySignIn && <SignInSetting name={server.name} />}
        <div className="card">
          <Setting label="Remove this server" note="To keep its settings for later, switch off Enabled instead.">
            {() => <ActionButton action={serverActions(hub, server).remove} />}
          </Setting>
        </div>
      </PageBody>
      {/* Whatever a save can change is below the form, which would otherwise jump. */}
      {server.warnings.length > 0 && (
        <div className="entry-save entry-warnings" tabIndex={0}>
          <Warning>
            {server.warnings.map((warning, index) => (
              <p key={index}>
                <Sentence text={warning} />
              </p>
            ))}
          </Warning>
        </div>
      )}
      {!stored && <EarlierSettings server={server.name} saved={saved} onEdit={edit} />}
      {stored && (
        <div className="stack tight entry-save">
          {saving.error && <Problem problem={saving.error} />}
          {clashes.length > 0 && (
            <Warning>
              <div className="row">
                <p className="grow">
                  <Sentence text={`While you edited, this was changed elsewhere: ${clashes.join(", ")}.`} /> Discard
                  drops your edits and keeps that change.
                </p>
                <Button onClick={() => edit(rebased.draft)}>Keep mine</Button>
              </div>
            </Warning>
          )}
          <div className="row">
            <span className="soft">Unsaved changes</span>
            <span className="faint grow clip">{whatSavingMeans(server, name, entry, saved)}</span>
            <ActionButton action={discard} />
            <ActionButton action={save} tone="primary" show="shortcut" />
          </div>
        </div>
      )}
    </div>
  );
}

function whatSavingMeans(server: ServerStatus, name: string, entry: Entry, saved: string): string {
  if (name === "") return "It needs a name.";
  if (entry.error) return "Its JSON has a mistake.";
  const before = readEntry(saved);
  const keys = Object.keys(ENTRY_KEYS) as EntryKey[];
  const restarts = keys.some((key) => ENTRY_KEYS[key].restarts && !isSameValue(field(before, key), field(entry, key)));
  if (!restarts) return "";
  if (!STATES[server.state].active) return "Until you save, it starts with the old settings.";
  return field(entry, "disabled") === true ? "Saving stops the server." : "Saving restarts the server.";
}
