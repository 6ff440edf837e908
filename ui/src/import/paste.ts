import { isTyping } from "../actions/shortcuts";
import { isDialogOpen } from "../controls/Dialog";

/** Takes the text of a paste that no field, dialog or other listener has taken. */
export function takeLoosePaste(event: ClipboardEvent): string | undefined {
  const text = event.clipboardData?.getData("text/plain");
  // An editor takes a paste by redrawing its line, so the target is no longer in it by now.
  if (!text || event.defaultPrevented || isTyping(event) || isDialogOpen()) return undefined;
  event.preventDefault();
  return text;
}
