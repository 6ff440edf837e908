import { KeyRound } from "lucide-react";
import type { Action } from "../actions/action";
import type { Input, ServerStatus } from "../api/generated";
import type { Hub } from "../api/hub";
import { reportDone, reportFailure } from "../controls/Toasts";
import { startServer } from "../servers/starting";
import { changeSettings } from "../settings/saving";
import { askFor, inputFor } from "./InputsDialog";
import { withTypeAhead } from "./typeAhead";

/** Asks for the values that a server is waiting for. */
export function inputsAction(hub: Hub, name: string): Action {
  const run = async () => {
    const { loaded: inputs, typed } = await withTypeAhead(hub.send("list_inputs", { name }));
    const save = (values: Record<string, string>) => hub.send("set_secrets", { values });
    if (inputs.length === 0) await startServer(hub, name);
    else askFor({ title: `What ${name} needs`, server: name, inputs, typed, save });
  };
  return { label: `Enter what ${name} needs`, shortLabel: "Enter values", icon: KeyRound, run };
}

/** Asks again for the keys and other values that a server was given, wherever they are kept. */
export function changeKeyAction(hub: Hub, { name, has_keys, temporary, problem }: ServerStatus): Action {
  const save = async (values: Record<string, string>) => {
    await hub.send("change_keys", { name, values });
    reportDone(`Saved what you entered for ${name}`);
    if (problem) startServer(hub, name).catch(reportFailure);
  };
  const run = async () => {
    const { loaded: inputs, typed } = await withTypeAhead(hub.send("list_keys", { name }));
    askFor({ title: `Change the key of ${name}`, server: name, inputs, typed, replaces: true, save });
  };
  return {
    label: `Change the key of ${name}`,
    shortLabel: "Change key",
    icon: KeyRound,
    applies: has_keys && !temporary,
    run,
  };
}

/** Gives a key to a remote server that has none. */
export function enterTokenAction(hub: Hub, { name, temporary }: ServerStatus): Action {
  const description =
    "The service that gave it to you may call it an API key or a token. It is used in place of a sign-in.";
  const input: Input = { ...inputFor("auth_token"), description };
  const save = async ({ auth_token }: Record<string, string>) => {
    await changeSettings(hub, name, { auth_token });
    startServer(hub, name).catch(reportFailure);
  };
  const run = () => askFor({ title: `A key for ${name}`, server: name, inputs: [input], save });
  return { label: `Enter a key for ${name}`, shortLabel: "Enter a key", icon: KeyRound, applies: !temporary, run };
}
