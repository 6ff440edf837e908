import type { Diagnosis } from "../api/generated";
import type { Hub } from "../api/hub";

/** The failures of a start that do not become the server's own `problem`. */
export const CODES_NOT_SHOWN_ON_SERVER: Diagnosis["code"][] = ["hub_unavailable", "not_found", "disabled", "io"];

/** Waits for a start. Most failures are shown on the server's page, so only the others are thrown. */
export async function waitForStart(request: Promise<unknown>): Promise<void> {
  await request.catch((failure: Diagnosis) => {
    if (CODES_NOT_SHOWN_ON_SERVER.includes(failure.code)) throw failure;
  });
}

export function startServer(hub: Hub, name: string): Promise<void> {
  return waitForStart(hub.send("start_server", { name }));
}
