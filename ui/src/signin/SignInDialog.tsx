import { LogIn } from "lucide-react";
import { useState } from "react";
import { type Action, closingFirst } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import { asDiagnosis } from "../api/backend";
import type { Diagnosis } from "../api/generated";
import { useSend } from "../api/hooks";
import type { Hub } from "../api/hub";
import { Store, useStore } from "../api/store";
import { Button, CopyButton } from "../controls/Button";
import { Dialog, openDialog } from "../controls/Dialog";
import { ExternalLink } from "../controls/ExternalLink";
import { TextInput } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { reportDone } from "../controls/Toasts";
import { webAddress } from "../text/untrusted";

/**
 * Opens the server's sign-in page in the browser, and shows a dialog until the user has signed in there.
 * `alternative` is offered beside a sign-in that has failed.
 */
export function signInAction(hub: Hub, name: string, alternative?: Action): Action {
  const run = () =>
    openDialog((close) => {
      const attempt = new Store<Attempt>({});
      const begin = async () => {
        const isSignedIn = await signIn(hub, name, attempt);
        if (isSignedIn) close();
      };
      void begin();
      return <SignInDialog name={name} attempt={attempt} alternative={alternative} retry={begin} close={close} />;
    });
  return { label: `Sign in to ${name}`, shortLabel: "Sign in", icon: LogIn, run };
}

type Attempt = { url?: URL | null; problem?: Diagnosis };

/** Only a click calls this, never an effect or a query, so a browser opens only when the user asks. */
async function signIn(hub: Hub, name: string, attempt: Store<Attempt>): Promise<boolean> {
  attempt.set({});
  try {
    const address = await hub.send("begin_sign_in", { name });
    if (address !== null) {
      const url = webAddress(address);
      attempt.set({ url });
      // If no browser opens, the user can still follow the link in the dialog.
      if (url) hub.backend.openUrl(url.href).catch(() => undefined);
      await hub.send("finish_sign_in", { name, pasted: null });
    }
    reportDone(`Signed in to ${name}`);
    return true;
  } catch (error) {
    attempt.set({ problem: asDiagnosis(error) });
    return false;
  }
}

type Props = { name: string; attempt: Store<Attempt>; alternative?: Action; retry: () => void; close: () => void };

function SignInDialog({ name, attempt, alternative, retry, close }: Props) {
  const { url, problem } = useStore(attempt);
  const [pasted, setPasted] = useState("");
  const finishing = useSend("finish_sign_in");
  const finish = () => {
    if (pasted) finishing.mutate({ name, pasted }, { onSettled: () => setPasted("") });
  };
  const footer = (
    <>
      <Button onClick={close}>Close</Button>
      {problem && <Button onClick={retry}>Try again</Button>}
      {!problem && pasted && (
        <Button type="submit" tone="primary">
          Finish
        </Button>
      )}
    </>
  );
  return (
    <Dialog title={`Sign in to ${name}`} onClose={close} onSubmit={finish} footer={footer}>
      {problem && (
        <Problem problem={problem}>{alternative && <ActionButton action={closingFirst(alternative, close)} />}</Problem>
      )}
      {!problem && !url && <p role="status">Asking the server how to sign in…</p>}
      {!problem && url && (
        <>
          <div className="row">
            <p className="grow" role="status">
              Continue in your browser, at <ExternalLink href={url.href}>{url.host}</ExternalLink>.
            </p>
            <CopyButton label="Copy the address" text={url.href} />
          </div>
          <label className="stack tight faint">
            If your browser is on another computer, it ends on a page that does not load. Paste that page's address
            here.
            <TextInput
              className="mono"
              placeholder="http://127.0.0.1:…/callback?…"
              value={pasted}
              onChange={setPasted}
            />
          </label>
        </>
      )}
    </Dialog>
  );
}
