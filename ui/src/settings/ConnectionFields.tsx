import { useRef } from "react";
import { CONNECTION_KEYS, ENTRY_LABELS, type EntryFacts, TRANSPORTS_BY_NAME } from "../api/generated";
import { useReply } from "../api/hooks";
import { SecretInput, Segmented, Select, Setting, Switch, TextInput } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { bindEntry, type EntryProps, textOf } from "./bindEntry";
import { CommandField } from "./CommandField";
import { type EntryChanges, field, withFields } from "./entry";
import { useEntryFacts } from "./entryFacts";
import { ListRows } from "./ListRows";
import { PairRows } from "./PairRows";
import "./settings.css";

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

/** The rows of a settings card that say how a server is reached. */
export function ConnectionFields({ savedName, ...props }: EntryProps & { savedName: string | null }) {
  const { entry, onChange } = props;
  const { facts, error, isCurrent, expectKind } = useEntryFacts(entry, savedName);
  // The other kind's fields are kept here, so that switching the kind and back loses nothing.
  const lastSwitch = useRef<{ fields: EntryChanges; before: string; after: string }>(undefined);
  if (!facts) return error && <Problem problem={error} />;

  const remote = facts.is_remote;
  const switchKind = () => {
    const fields = Object.fromEntries(CONNECTION_KEYS.map((key) => [key, field(entry, key)]));
    const cleared = Object.fromEntries(CONNECTION_KEYS.map((key) => [key, undefined]));
    const blank = remote ? { command: "" } : { url: "" };
    const last = lastSwitch.current;
    const after =
      last?.after === entry.text ? last.before : withFields(entry, { ...cleared, ...(last?.fields ?? blank) });
    lastSwitch.current = { fields, before: entry.text, after };
    expectKind(after, !remote);
    onChange(after);
  };
  const kind = remote ? "remote" : "local";
  const chooseKind = (chosen: string) => {
    if (chosen !== kind) switchKind();
  };
  return (
    <>
      <Setting label="Kind" wide>
        {() => <Segmented label="Kind" options={KINDS} value={kind} onChange={chooseKind} />}
      </Setting>
      {remote ? (
        <RemoteFields facts={facts} {...props} />
      ) : (
        <LocalFields facts={facts} isCurrent={isCurrent} {...props} />
      )}
    </>
  );
}

function LocalFields({ facts, isCurrent, ...props }: EntryProps & { facts: EntryFacts; isCurrent: boolean }) {
  const { json, text } = bindEntry(props);
  const defaultFolder = useReply("hub_info", {}).data?.default_cwd;
  const hasPrivateCopies = ["project", "session"].includes(text("scope").value);
  return (
    <>
      <Setting label={ENTRY_LABELS.command} wide>
        {(id) => <CommandField id={id} facts={facts} isCurrent={isCurrent} {...props} />}
      </Setting>
      <Setting label={ENTRY_LABELS.args} wide>
        {() => <ListRows noun="argument" {...json("args")} />}
      </Setting>
      <Setting label={ENTRY_LABELS.env} wide>
        {() => <PairRows noun="variable" entryKey="env" {...props} />}
      </Setting>
      <Setting label={ENTRY_LABELS.cwd} wide>
        {(id) => (
          <TextInput
            id={id}
            className="mono"
            placeholder={hasPrivateCopies ? "its client's folder" : defaultFolder}
            {...text("cwd")}
          />
        )}
      </Setting>
    </>
  );
}

function RemoteFields({ facts, ...props }: EntryProps & { facts: EntryFacts }) {
  const { json, text, choice } = bindEntry(props);
  const transport = text("transport");
  const shownTransport = TRANSPORTS_BY_NAME.get(transport.value) ?? transport.value;
  const url = json("url");
  const token = text("auth_token");
  const tokenNote = facts.has_authorization_header
    ? "Not used: the Authorization header below has the key."
    : undefined;
  const port = text("port").value;
  const unencrypted = json("allow_unencrypted_credentials");
  return (
    <>
      <Setting label={ENTRY_LABELS.url} wide>
        {(id) => (
          <TextInput
            id={id}
            className="mono"
            placeholder={port ? `localhost:${port}` : "https://example.com/mcp"}
            value={textOf(url.value)}
            // Without a port, only `url` marks the entry as remote, so the key stays even when it is empty.
            onChange={(next) => url.onChange(next || (port ? undefined : ""))}
          />
        )}
      </Setting>
      <Setting label={ENTRY_LABELS.transport} wide>
        {(id) => <Select id={id} options={TRANSPORTS} value={shownTransport} onChange={transport.onChange} />}
      </Setting>
      <Setting label={ENTRY_LABELS.auth_token} note={tokenNote} wide>
        {(id) => (
          <div className="row">
            <SecretInput
              id={id}
              className="mono"
              placeholder={facts.has_authorization_header ? "" : "none"}
              disabled={facts.has_authorization_header && token.value === ""}
              concealed={!token.value.includes("${")}
              {...token}
            />
            <Select aria-label={ENTRY_LABELS.auth_token_type} options={TOKEN_TYPES} {...choice("auth_token_type")} />
          </div>
        )}
      </Setting>
      <Setting label={ENTRY_LABELS.headers} wide>
        {() => <PairRows noun="header" entryKey="headers" {...props} />}
      </Setting>
      {(facts.may_be_unencrypted || unencrypted.value === true) && (
        <Setting
          label="Allow unencrypted credentials"
          note="At a public http:// or ws:// address, anyone on the way can read your key."
        >
          {(id) => (
            <Switch
              id={id}
              value={unencrypted.value === true}
              onChange={(on) => unencrypted.onChange(on || undefined)}
            />
          )}
        </Setting>
      )}
    </>
  );
}
