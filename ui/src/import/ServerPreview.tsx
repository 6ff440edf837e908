import { LockKeyhole } from "lucide-react";
import type { Choice, Clash, ImportedServer } from "../api/generated";
import { titleOfClient } from "../clients/title";
import { Button } from "../controls/Button";
import { Checkbox, Segmented, TextInput } from "../controls/inputs";
import { Badge } from "../controls/layout";
import { Warning } from "../controls/Problem";
import { Sentence } from "../text/Sentence";
import { escapeControls } from "../text/untrusted";
import { Differences } from "./Differences";
import type { Plan } from "./plan";

type Props = { server: ImportedServer; plan: Plan };

const CLASH_CHOICES = [
  ["skip", "Keep the saved one"],
  ["replace", "Replace"],
  ["rename", "Keep both"],
] as const;

const KINDS = { stdio: "local", http: "remote", sse: "remote (SSE)", websocket: "remote (WebSocket)" };

/** One server of an import: what it would run or reach, and the user's choices about it. */
export function ServerPreview({ server, plan, warnings }: Props & { warnings: string[] }) {
  const isAlreadySaved = server.standing === "same";
  const values = variablesOrHeaders(server);
  const origin = [KINDS[server.transport], server.clients.map(titleOfClient).join(", ")].filter(Boolean).join(" · ");
  return (
    <div className="import-server">
      <div className="row">
        <ServerName server={server} plan={plan} />
        <span className="faint clip grow">{origin}</span>
        {!server.enabled && <Badge>disabled</Badge>}
        {isAlreadySaved && <Badge>already saved</Badge>}
        {server.standing === "clash" && <Badge tone="warn">name taken</Badge>}
        {!isAlreadySaved && plan.lacksPermission(server) && <Badge tone="warn">left out</Badge>}
      </div>
      <pre>{escapeControls(server.target)}</pre>
      {values.length > 0 && <pre className="faint">{escapeControls(values.join("\n"))}</pre>}
      {server.relative_paths.length > 0 && server.cwd && (
        <p className="warn">
          <code>{escapeControls(server.relative_paths.join(", "))}</code> will be looked for in{" "}
          <code>{server.cwd}</code>
        </p>
      )}
      {!isAlreadySaved && server.secrets.length > 0 && (
        <p className="row soft">
          <LockKeyhole />
          <span>
            Moves to your stored keys, and stays out of the settings file: <code>{server.secrets.join(", ")}</code>
          </span>
        </p>
      )}
      {!isAlreadySaved && plan.borrowsOf(server).length > 0 && <Permission server={server} plan={plan} />}
      {warnings.map((warning, index) => (
        <p key={index} className="warn">
          <Sentence text={warning} />
        </p>
      ))}
      {server.clash && <NameClash server={server} plan={plan} clash={server.clash} />}
    </div>
  );
}

function variablesOrHeaders(server: ImportedServer): string[] {
  if ("env" in server) return Object.entries(server.env).map(([name, value]) => `${name}=${value}`);
  return Object.entries(server.headers).map(([name, value]) => `${name}: ${value}`);
}

/**
 * An entry with no name gets a field in which to type a name.
 * A new server gets a tick that says whether it will be imported.
 */
function ServerName({ server, plan }: Props) {
  const choice = plan.choices.get(server.name);
  if (server.name === "") {
    const suggested = server.suggested_name;
    return (
      <>
        <NewNameInput server={server} plan={plan} label="Name this server" />
        {suggested && !choice && (
          <Button onClick={() => plan.choose(server, { action: "rename", name: suggested })}>
            Call it “{suggested}”
          </Button>
        )}
      </>
    );
  }

  const name = <strong className="clip">{escapeControls(server.name)}</strong>;
  if (server.standing !== "new") return name;
  const isLeftOut = plan.lacksPermission(server);
  return (
    <Checkbox
      value={!isLeftOut && choice?.action !== "skip"}
      disabled={isLeftOut}
      onChange={(isTicked) => plan.choose(server, isTicked ? undefined : { action: "skip" })}
    >
      {name}
    </Checkbox>
  );
}

/**
 * Asks whether a server may be sent the files, or the secrets of other servers, that its entry refers to (`borrows`).
 */
function Permission({ server, plan }: Props) {
  const text = `It would be sent ${plan.borrowsOf(server).join(" and ")}, so it is left out unless you allow that.`;
  return (
    <Warning>
      <div className="stack tight">
        <p>
          <Sentence text={text} />
        </p>
        <Checkbox value={!plan.lacksPermission(server)} onChange={(isAllowed) => plan.allow(server, isAllowed)}>
          Allow {escapeControls(server.name) || "this server"} to have that
        </Checkbox>
      </div>
    </Warning>
  );
}

/** How the imported server differs from the saved one of the same name, and the choice between them. */
function NameClash({ server, plan, clash }: Props & { clash: Clash }) {
  const chosen = plan.choices.get(server.name)?.action ?? "skip";
  const choose = (action: Choice["action"]) =>
    plan.choose(server, action === "rename" ? { action, name: plan.freeNameFor(server.name) } : { action });
  return (
    <>
      {clash.differences.length > 0 ? (
        <>
          <p className="warn">You already have a server of this name, with other settings.</p>
          <Differences server={server.name} differences={clash.differences} />
        </>
      ) : (
        <p className="warn">You already have a server of this name, whose settings have a mistake in them.</p>
      )}
      <div className="row">
        <Segmented label={`What to do with ${server.name}`} options={CLASH_CHOICES} value={chosen} onChange={choose} />
        {chosen === "rename" && <NewNameInput server={server} plan={plan} label={`New name for ${server.name}`} />}
      </div>
      {chosen === "replace" && (
        <p className="warn">
          This cannot be undone. The saved values are lost, with any comments among them.
          {clash.is_another_server &&
            " It runs another program or has another address, so it counts as a new server: it does not get the saved one's keys, sign-in, tests or past calls."}
        </p>
      )}
    </>
  );
}

function NewNameInput({ server, plan, label }: Props & { label: string }) {
  const choice = plan.choices.get(server.name);
  const name = choice?.action === "rename" ? choice.name : "";
  const isTaken = plan.withTakenName.includes(server.name);
  return (
    <>
      <TextInput
        aria-label={label}
        aria-invalid={isTaken}
        placeholder={label}
        value={name}
        onChange={(typed) => plan.choose(server, { action: "rename", name: typed })}
      />
      {isTaken && <Badge tone="bad">already in use</Badge>}
      {name.trim() === "" && <Badge tone="warn">needs a name</Badge>}
    </>
  );
}
