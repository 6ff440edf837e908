import { useRef } from "react";
import { useReply } from "../api/hooks";
import { SecretInput, Segmented, Select, Setting, TextInput } from "../controls/inputs";
import type { Json, JsonObject } from "../json/exact";
import { type Entry, field, isRemote, withFields } from "./entry";
import { ListRows, PairRows, textOf } from "./rows";
import "./settings.css";

export type EntryProps = { entry: Entry; onChange: (text: string) => void };

const KINDS = [
  ["local", "Local command"],
  ["remote", "Remote address"],
] as const;
const TRANSPORTS = [
  ["", "Automatic"],
  ["http", "Streamable HTTP"],
  ["sse", "HTTP with SSE (older)"],
  ["websocket", "WebSocket"],
] as const;
const TOKEN_TYPES = [
  ["", "Bearer"],
  ["basic", "Basic"],
  ["custom", "Whole header"],
] as const;
const SYNONYMS = new Map([
  ["streamable-http", "http"],
  ["ws", "websocket"],
  ["bearer", ""],
]);
const REACH_KEYS = [
  "transport",
  "command",
  "args",
  "cwd",
  "env",
  "url",
  "port",
  "headers",
  "auth_token",
  "auth_token_type",
];

/** The `value` and `onChange` of a control for one key. Emptying the control removes the key. */
export function binder({ entry, onChange }: EntryProps) {
  const json = (key: string) => ({
    value: field(entry, key),
    onChange: (value: Json | undefined) => onChange(withFields(entry, { [key]: value })),
  });
  const text = (key: string) => ({
    value: textOf(field(entry, key)),
    onChange: (value: string) => json(key).onChange(value || undefined),
  });
  // The usual value shows as the empty option, which is not written to the entry.
  const choice = (key: string, usual: string) => ({ ...text(key), value: text(key).value.replace(usual, "") });
  return { json, text, choice };
}

/** The rows of a settings card that say how a server is reached. */
export function ConnectionFields(props: EntryProps) {
  const { entry, onChange } = props;
  const remote = isRemote(entry);
  // Switching kind and back again must lose nothing.
  const setAside = useRef<JsonObject>(undefined);
  const switchKind = () => {
    const own = Object.fromEntries(REACH_KEYS.map((key) => [key, field(entry, key)]));
    const cleared = Object.fromEntries(REACH_KEYS.map((key) => [key, undefined]));
    onChange(withFields(entry, { ...cleared, ...(setAside.current ?? (remote ? { command: "" } : { url: "" })) }));
    setAside.current = own;
  };
  const kind = remote ? "remote" : "local";
  return (
    <>
      <Setting label="Kind" wide>
        {() => (
          <Segmented label="Kind" options={KINDS} value={kind} onChange={(next) => next !== kind && switchKind()} />
        )}
      </Setting>
      {remote ? <RemoteFields {...props} /> : <LocalFields {...props} />}
    </>
  );
}

function LocalFields(props: EntryProps) {
  const { json, text } = binder(props);
  const home = useReply("hub_info", {}).data?.default_cwd;
  const command = text("command");
  return (
    <>
      <Setting label="Command" wide>
        {(id) => (
          <div className="stack tight">
            <TextInput id={id} className="mono" placeholder="npx" {...command} />
            {/^[\w.-]+ +\S/.test(command.value) && (
              <p className="faint">
                All of this is taken as the program's name. Give each argument its own row, or paste the line into
                Import.
              </p>
            )}
          </div>
        )}
      </Setting>
      <Setting label="Arguments" wide>
        {() => <ListRows noun="argument" {...json("args")} />}
      </Setting>
      <Setting label="Environment" wide>
        {() => <PairRows noun="variable" {...json("env")} />}
      </Setting>
      <Setting label="Folder" wide>
        {(id) => <TextInput id={id} className="mono" placeholder={home} {...text("cwd")} />}
      </Setting>
    </>
  );
}

function RemoteFields(props: EntryProps) {
  const { json, text } = binder(props);
  const choice = (key: string) => ({ ...text(key), value: SYNONYMS.get(text(key).value) ?? text(key).value });
  const [url, token, port] = [json("url"), text("auth_token"), text("port").value];
  return (
    <>
      <Setting label="Address" wide>
        {(id) => (
          <TextInput
            id={id}
            className="mono"
            placeholder={port ? `localhost:${port}` : "https://example.com/mcp"}
            value={textOf(url.value)}
            // An empty `url` stays where it is all that marks the entry as remote.
            onChange={(next) => url.onChange(next || (port ? undefined : ""))}
          />
        )}
      </Setting>
      <Setting label="Transport" wide>
        {(id) => <Select id={id} options={TRANSPORTS} {...choice("transport")} />}
      </Setting>
      <Setting label="Token" wide>
        {(id) => (
          <div className="row">
            <SecretInput
              id={id}
              className="mono"
              placeholder="none"
              concealed={!token.value.includes("${")}
              {...token}
            />
            <Select aria-label="Token type" options={TOKEN_TYPES} {...choice("auth_token_type")} />
          </div>
        )}
      </Setting>
      <Setting label="Headers" wide>
        {() => <PairRows noun="header" {...json("headers")} />}
      </Setting>
    </>
  );
}
