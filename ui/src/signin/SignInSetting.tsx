import { LogOut } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { useHub, useReply } from "../api/hooks";
import { confirm } from "../controls/Dialog";
import { Setting } from "../controls/inputs";
import { escapeControls } from "../text/untrusted";
import { signInAction } from "./SignInDialog";

/** Whether a remote server is signed in, with the buttons that change it. */
export function SignInSetting({ name }: { name: string }) {
  const hub = useHub();
  const { data: signIn, error } = useReply("get_sign_in", { name });
  const askAndSignOut = async () => {
    const body = "No client can use it until you sign in again.";
    if (await confirm({ title: `Sign out of ${name}?`, body, verb: "Sign out" })) await hub.send("sign_out", { name });
  };
  const signOut = { label: "Sign out", icon: LogOut, run: askAndSignOut };
  const scopes = signIn?.scopes.length ? `, with these permissions: ${signIn.scopes.join(", ")}` : "";
  const note = signIn
    ? `Signed in at ${signIn.issuer}${scopes}.`
    : (error?.message ?? "Not signed in. Only some servers ask for it.");
  return (
    <div className="card wrap">
      <Setting label="Sign-in" note={escapeControls(note)}>
        {() => (
          <div className="row">
            <ActionButton action={{ ...signInAction(hub, name), shortLabel: signIn ? "Sign in again" : "Sign in" }} />
            {signIn && <ActionButton action={signOut} />}
          </div>
        )}
      </Setting>
    </div>
  );
}
