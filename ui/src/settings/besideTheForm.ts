import { hintOf } from "../api/backend";
import type { Diagnosis } from "../api/generated";

/** A diagnosis as it is worded on the page with the form, which it must not send the user to. */
export function besideTheForm(problem: Diagnosis): Diagnosis {
  return { ...problem, window_hint: hintOf(problem)?.replace("in the server's settings", "below") ?? "" };
}
