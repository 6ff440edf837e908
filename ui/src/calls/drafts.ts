import { useState } from "react";
import type { Hub } from "../api/hub";
import { withRecent } from "../api/store";
import { textsIn, withoutSecrets } from "../forms/remembered";
import { initialValue, shapeOf } from "../forms/shape";
import { asObject, asText, indentJson, type Json, type JsonObject, writeJson } from "../json/exact";
import { preference, setPreference } from "../preferences/preferences";

const KEPT = 200;
const STORED_LENGTH = 8000;

/** What is typed but perhaps not run, for as long as the window lives. */
let drafts = new Map<string, string>();

/** The arguments of one call as JSON text: what was last typed, else last run, else what the schema requires. */
export function useDraft(key: string, schema: Json): [text: string, change: (text: string) => void] {
  const [text, setText] = useState(
    () => drafts.get(key) ?? indentJson(asText(preference("lastArguments")[key]) ?? blankArguments(schema)),
  );
  const change = (next: string) => {
    drafts = withRecent(drafts, key, next, KEPT);
    setText(next);
  };
  return [text, change];
}

export function blankArguments(schema: Json): string {
  return writeJson(asObject(initialValue(shapeOf(schema, schema), schema)), "indented");
}

/** Stores arguments that were run, for the next time the window opens. None are if the hub cannot check them. */
export async function rememberArguments(hub: Hub, key: string, values: JsonObject, schema: Json): Promise<void> {
  if (writeJson(values).length > STORED_LENGTH) return;
  const texts = textsIn(values);
  const spotted = await hub.send("spot_secrets", { texts }).catch(() => undefined);
  if (!spotted) return;
  const known = texts.filter((_, index) => spotted[index]);
  const text = writeJson(withoutSecrets(values, schema, known));
  const stored = new Map(Object.entries(preference("lastArguments")));
  setPreference("lastArguments", Object.fromEntries(withRecent(stored, key, text, KEPT)));
}
