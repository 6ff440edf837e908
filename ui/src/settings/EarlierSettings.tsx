import { Undo2 } from "lucide-react";
import { Button } from "../controls/Button";
import { Setting } from "../controls/inputs";
import { useServerValue } from "../servers/serverStore";
import { changedLabels, type Draft, earlierSettings } from "./draft";

type Props = { server: string; saved: string; hasDraft: boolean; onEdit: (change: Partial<Draft>) => void };

/** Offers the settings from before the last save as a draft, and names each one that this would change. */
export function EarlierSettings({ server, saved, hasDraft, onEdit }: Props) {
  const earlier = useServerValue(earlierSettings, { server });
  if (!earlier) return null;
  const newName = earlier.name === server ? undefined : earlier.name;
  const labels = changedLabels(earlier.text, saved).map((label) => label.replaceAll("`", ""));
  if (newName !== undefined) labels.unshift("Name");
  if (labels.length === 0) return null;
  return (
    <div className="card">
      <Setting label="Before your last save" note={`What differs now: ${labels.join(", ")}.`}>
        {() => (
          <Button icon={Undo2} disabled={hasDraft} onClick={() => onEdit({ text: earlier.text, newName })}>
            Bring back those settings
          </Button>
        )}
      </Setting>
    </div>
  );
}
