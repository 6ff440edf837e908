import { CopyButton } from "../controls/Button";
import { Highlighted } from "../json/Highlighted";
import "./clients.css";

/** A piece of config to paste elsewhere. `label` names its copy button. */
export function Snippet({ text, label, onCopied }: { text: string; label: string; onCopied?: () => void }) {
  return (
    <div className="well row snippet">
      <pre className="grow">
        <Highlighted text={text} />
      </pre>
      <CopyButton label={label} text={text} onCopied={onCopied} />
    </div>
  );
}
