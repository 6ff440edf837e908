import { useMemo } from "react";
import type { Hub } from "../api/hub";
import { withRecent } from "../api/store";
import { type SecretTexts, textsIn, withoutSecrets } from "../forms/remembered";
import { initialValue, shapeOf } from "../forms/shape";
import { asList, asObject, asText, indentJson, type Json, type JsonObject, parseJson, writeJson } from "../json/exact";
import { preference, setPreference, usePreference } from "../preferences/preferences";
import { onServerNamesChanged } from "../servers/serverNames";
import { DraftStore, type ServerKey, ServerStore, useServerValue } from "../servers/serverStore";

/** The tool, resource or prompt that some arguments are for. */
export type CallTarget = { server: string; method: string; id: string };

// Remembered arguments are saved among the preferences. These limits keep that file small.
const MAX_TARGETS = 200;
const MAX_REMEMBERED_LENGTH = 8000;

/** Arguments that were typed and not yet run. */
const drafts = new DraftStore<string>(({ server, item = "" }) => {
  const id = item.slice(item.indexOf(" ") + 1);
  return `The arguments that you typed for ${id} of ${server}`;
});

/** Arguments as they were last run or reset, with their comments and secrets. They last as long as the window. */
const usedArguments = new ServerStore<string>(MAX_TARGETS);

export function keyOf({ server, method, id }: CallTarget): ServerKey {
  return { server, item: `${method} ${id}` };
}

/** The key of a target in the preference `lastArguments`. */
function preferenceKey({ server, method, id }: CallTarget): string {
  return JSON.stringify([server, method, id]);
}

/** The arguments as JSON text: those last typed, or else those last run, or else those that the schema requires. */
export function useArguments(target: CallTarget, schema: Json): [text: string, change: (text: string) => void] {
  const key = keyOf(target);
  const draft = useServerValue(drafts, key);
  const used = useServerValue(usedArguments, key);
  const [remembered] = usePreference("lastArguments");
  const lastRun = asText(remembered[preferenceKey(target)]);
  const blank = useMemo(() => blankArguments(schema), [schema]);
  const unedited = used ?? indentJson(lastRun ?? blank);
  const change = (text: string) => {
    const isDraft = text !== blank && text !== unedited;
    if (!isDraft) usedArguments.set(key, text);
    drafts.set(key, isDraft ? text : undefined);
  };
  return [draft ?? unedited, change];
}

/** Notes that a server has answered these arguments, so that they no longer count as unsaved work. */
export function markArgumentsUsed(target: CallTarget, text: string): void {
  const key = keyOf(target);
  if (drafts.get(key) !== text) return;
  usedArguments.set(key, text);
  drafts.set(key, undefined);
}

export function blankArguments(schema: Json): string {
  const values = initialValue(shapeOf(schema, schema), schema);
  return writeJson(asObject(values), "indented");
}

/** Saves arguments for the next time the window opens. Nothing is saved if the hub cannot check them for secrets. */
export async function rememberArguments(hub: Hub, target: CallTarget, values: JsonObject, schema: Json) {
  if (writeJson(values).length > MAX_REMEMBERED_LENGTH) return;
  const secrets = await findSecrets(hub, textsIn(values)).catch(() => undefined);
  if (!secrets) return;

  const text = writeJson(withoutSecrets(values, schema, secrets));
  const remembered = new Map(Object.entries(preference("lastArguments")));
  setPreference("lastArguments", Object.fromEntries(withRecent(remembered, preferenceKey(target), text, MAX_TARGETS)));
}

/** The texts that look secret, and the texts that hold a secret which the hub knows. */
async function findSecrets(hub: Hub, texts: string[]): Promise<SecretTexts> {
  const [detected, holdsKnownSecret] = await Promise.all([
    hub.send("detect_secrets", { texts }),
    hub.send("spot_secrets", { texts }),
  ]);
  const known = texts.filter((_, index) => holdsKnownSecret[index]);
  return { names: detected.argument_names, values: [...detected.values, ...known] };
}

// Remembered arguments follow their server's rename, and are forgotten when the server is removed.
onServerNamesChanged((newNameOf) => {
  const remembered: Record<string, string> = {};
  for (const [key, text] of Object.entries(preference("lastArguments"))) {
    const [oldName = "", method = "", id = ""] = asList(parseJson(key).value).map(asText);
    const server = newNameOf(oldName);
    if (server !== null) remembered[preferenceKey({ server, method, id })] = text;
  }
  setPreference("lastArguments", remembered);
});
