import { LogOut } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { useHub, useReply } from "../api/hooks";
import { Setting } from "../controls/inputs";
import { visible } from "../text/untrusted";
import { signInAction } from "./SignInDialog";

/** Whether a remote server is signed in, with the buttons that change it. */
export function SignInSetting({ name }: { name: string }) {
  const hub = useHub();
  const { data: standing, error } = useReply("get_sign_in", { name });
  const signOut = { label: "Sign out", icon: LogOut, run: () => hub.send("sign_out", { name }) };
  const scopes = standing?.scopes.length ? `, for ${standing.scopes.join(", ")}` : "";
  const note = standing ? `Signed in at ${standing.issuer}${scopes}.` : (error?.message ?? "Not signed in.");
  return (
    <div className="card wrap">
      <Setting label="Sign-in" note={visible(note)}>
        {() => (
          <div className="row">
            <ActionButton action={{ ...signInAction(hub, name), short: standing ? "Sign in again" : "Sign in" }} />
            {standing && <ActionButton action={signOut} />}
          </div>
        )}
      </Setting>
    </div>
  );
}
