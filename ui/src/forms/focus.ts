/** The controls that hold a value or lead to one. Buttons that take a value away are not among them. */
const CONTROLS = "input, textarea, select, [contenteditable], .segmented button, .field-add";

/** Puts the focus in the first control inside `parent`, or else on `parent` itself. */
export function focusFirstControl(parent: HTMLElement | null | undefined): void {
  const control = parent?.querySelector<HTMLElement>(CONTROLS) ?? parent;
  control?.focus();
}

/** Shows the first error of a form, and puts the focus in its field. */
export function focusFirstError(form: HTMLElement | null): void {
  const error = form?.querySelector(".field-fault");
  focusFirstControl(error?.parentElement);
  error?.scrollIntoView({ block: "nearest" });
}
