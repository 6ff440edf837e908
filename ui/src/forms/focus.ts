import { type FocusEvent, useLayoutEffect, useRef } from "react";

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

/**
 * Gives a form's `onFocus`. If the focused control is removed, the focus then goes to the control that took its place,
 * or to the field around it. It would otherwise fall to the page, where letters are shortcuts.
 */
export function useFocusKeeper(): (event: FocusEvent<HTMLElement>) => void {
  const last = useRef<{ control: HTMLElement; ancestors: HTMLElement[] }>(null);
  useLayoutEffect(() => {
    if (!last.current || last.current.control.isConnected) return;
    const { control, ancestors } = last.current;
    last.current = null;
    if (document.activeElement !== document.body) return;
    const successor = document.getElementById(control.id) ?? ancestors.find(({ isConnected }) => isConnected);
    successor?.focus();
  });
  return ({ target, currentTarget }) => {
    const around = [...currentTarget.querySelectorAll<HTMLElement>(".field")].filter((field) => field.contains(target));
    last.current = { control: target, ancestors: [...around.reverse(), currentTarget] };
  };
}
