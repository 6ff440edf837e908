import { useMutation } from "@tanstack/react-query";
import { useId, useState } from "react";
import { ENTRY_LABELS, type Input } from "../api/generated";
import { useReply } from "../api/hooks";
import { CancelOrSubmit, Dialog, openDialog } from "../controls/Dialog";
import { ExternalLink } from "../controls/ExternalLink";
import { Problem } from "../controls/Problem";
import { escapeControls, webAddress } from "../text/untrusted";
import { StoreNote } from "./StoreNote";
import { ValueInput } from "./ValueInput";

type Request = {
  title: string;
  /** The server that the values are asked for. The dialog names any other that uses them too. */
  server?: string;
  inputs: Input[];
  /** What the user typed before the dialog was there. The first field begins with it. */
  typed?: string;
  /** Whether the inputs have values already, so that an empty field leaves its value as it is. */
  replaces?: boolean;
  /** Gets what was entered, by the `secret` of each input. */
  save: (values: Record<string, string>) => Promise<unknown>;
};

export function askFor(request: Request): void {
  openDialog((close) => <InputsDialog {...request} close={close} />);
}

/** A required, concealed input of which only the name is known. */
export function inputFor(name: string): Input {
  return { name, secret: name, description: null, placeholder: null, link: null, required: true, password: true };
}

function InputsDialog({
  title,
  server,
  inputs,
  typed = "",
  replaces = false,
  save,
  close,
}: Request & { close: () => void }) {
  const [answers, setAnswers] = useState<ReadonlyMap<string, string>>(
    new Map(inputs.slice(0, 1).map(({ secret }) => [secret, typed])),
  );
  const saving = useMutation({ mutationFn: (values: Record<string, string>) => save(values), onSuccess: close });
  const users = new Map(Object.entries(useReply("list_secret_users", {}).data ?? {}));
  const given = new Map<string, string>();
  for (const [secret, answer] of answers) {
    if (answer.trim() !== "") given.set(secret, answer.trim());
  }
  const hasEnough = replaces ? given.size > 0 : inputs.every(({ secret, required }) => given.has(secret) || !required);
  const ready = hasEnough && !saving.isPending;
  const submit = () => {
    if (ready) saving.mutate(Object.fromEntries(given));
  };
  const footer = (
    <CancelOrSubmit onCancel={close} ready={ready}>
      Save
    </CancelOrSubmit>
  );
  return (
    <Dialog title={title} onClose={close} onSubmit={submit} hasUnsavedWork={given.size > 0} footer={footer}>
      {replaces && (
        <p className="soft">
          {inputs.length === 0
            ? "This server has no key that can be entered here. Change it under Settings."
            : "What you enter replaces the old value for good, and restarts the server if it runs."}
          {inputs.length > 1 && " An empty field keeps its value."}
        </p>
      )}
      {inputs.map((input, index) => (
        <Field
          key={input.secret}
          input={replaces ? { ...input, required: true } : input}
          otherUsers={users.get(input.secret)?.filter((user) => user !== server) ?? []}
          first={index === 0}
          value={answers.get(input.secret) ?? ""}
          onChange={(value) => setAnswers(new Map(answers).set(input.secret, value))}
        />
      ))}
      <p className="faint">
        <StoreNote />
      </p>
      {saving.error && <Problem problem={saving.error} />}
    </Dialog>
  );
}

type FieldProps = {
  input: Input;
  otherUsers: string[];
  first: boolean;
  value: string;
  onChange: (value: string) => void;
};

/** The names that Patchbay gives to the key of a remote server mean nothing to its user. */
function InputName({ name }: { name: string }) {
  if (name === "auth_token") return ENTRY_LABELS.auth_token;
  const code = <code>{escapeControls(name)}</code>;
  return name.toLowerCase() === "authorization" ? <>Key for the {code} header</> : code;
}

function Field({ input, otherUsers, first, ...control }: FieldProps) {
  const { name, description, link, placeholder, password, required } = input;
  const id = useId();
  const host = link && webAddress(link)?.host;
  return (
    <div className="stack tight wrap">
      <label htmlFor={id}>
        <InputName name={name} />
        {!required && <span className="faint"> optional</span>}
      </label>
      <ValueInput
        id={id}
        concealed={password}
        placeholder={placeholder ?? undefined}
        aria-describedby={`${id}-about`}
        data-autofocus={first || undefined}
        {...control}
      />
      <p id={`${id}-about`} className="soft">
        {description && escapeControls(description)}{" "}
        {link && host && <ExternalLink href={link}>Get one at {host}</ExternalLink>}{" "}
        {otherUsers.length > 0 && `This also changes it for ${otherUsers.join(", ")}.`}
      </p>
    </div>
  );
}
