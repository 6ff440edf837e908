import { Undo2 } from "lucide-react";
import { Button } from "../controls/Button";
import { useHasSettled } from "../controls/useHasSettled";
import { useServerValue } from "../servers/serverStore";
import { changedLabels, type Draft, earlierSettings } from "./draft";

type Props = { server: string; saved: string; onEdit: (change: Partial<Draft>) => void };

/** Offers the settings from before the last save as a draft, and names each one that this would change. */
export function EarlierSettings({ server, saved, onEdit }: Props) {
  const earlier = useServerValue(earlierSettings, { server });
  // The button takes the place of Save.
  const hasSettled = useHasSettled(saved);
  if (!earlier) return null;
  const newName = earlier.name === server ? undefined : earlier.name;
  const labels = changedLabels(earlier.text, saved).map((label) => label.replaceAll("`", ""));
  if (newName !== undefined) labels.unshift("Name");
  if (labels.length === 0) return null;
  const changes = `Before your last save, this was different: ${labels.join(", ")}.`;
  return (
    <div className="row entry-save">
      <span className="soft grow clip" title={changes}>
        {changes}
      </span>
      <Button icon={Undo2} disabled={!hasSettled} onClick={() => onEdit({ text: earlier.text, newName })}>
        Bring back the earlier settings
      </Button>
    </div>
  );
}
