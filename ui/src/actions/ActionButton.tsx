import { Button, type ButtonProps, IconButton } from "../controls/Button";
import { type Action, applies, perform } from "./action";
import { shortcutLabel } from "./shortcuts";

type Props = ButtonProps & { action: Action; show?: "label" | "icon" | "shortcut" };

/** The button of an action. It is disabled while the action does not apply. */
export function ActionButton({ action, show = "label", ...rest }: Props) {
  const keys = action.shortcut && shortcutLabel(action.shortcut);
  const shared = {
    icon: action.icon,
    title: keys ? `${action.label} (${keys})` : action.label,
    disabled: !applies(action),
    onClick: () => void perform(action),
    ...rest,
  };
  if (show === "icon") return <IconButton label={action.label} {...shared} />;
  return (
    <Button {...shared}>
      <span className="clip">{action.short ?? action.label}</span>
      {show === "shortcut" && <kbd aria-hidden>{keys}</kbd>}
    </Button>
  );
}
