import { useLayoutEffect, useRef } from "react";
import { reportDone } from "../controls/Toasts";
import { isNumber, isObject, type Json } from "../json/exact";
import type { ControlProps } from "./ScalarControl";

/** Whether a value holds any text or number, which is to say anything that took typing. */
export function hasContent(value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some(hasContent);
  if (isObject(value)) return Object.values(value).some(hasContent);
  return isNumber(value) || (typeof value === "string" && value !== "");
}

type PutBack = (current: Json | undefined) => Json | undefined;

/** Gives the function that offers to undo a removal from a control's value. What was edited since then stays. */
export function useUndoableRemoval(control: Pick<ControlProps, "value" | "onChange">) {
  const latest = useRef(control);
  useLayoutEffect(() => {
    latest.current = control;
  });
  return (name: string, removed: Json | undefined, putBack: PutBack = () => removed) => {
    if (!hasContent(removed)) return;
    reportDone(`Removed \`${name}\``, async () => latest.current.onChange(putBack(latest.current.value)));
  };
}
