// The changes to what a client may use that several views offer.

import type { Hub } from "../api/hub";
import { confirm } from "../controls/Dialog";
import { reportDone, reportFailure } from "../controls/Toasts";
import type { Client } from "./client";

export const NO_PROFILE_OPTION = ["", "No profile: hide nothing"] as const;

export async function assignProfile(hub: Hub, { name: client, title, rights }: Client, profile: string | null) {
  await hub.send("assign_profile", { client, profile });
  const message = profile === null ? "has no profile, so nothing is hidden from it" : `has the profile \`${profile}\``;
  reportDone(`\`${title}\` ${message}.`, () => hub.send("assign_profile", { client, profile: rights.profile }));
}

/** Lets in a client whose name Patchbay does not know. */
export async function allowClient(hub: Hub, client: string, profile: string | null) {
  await hub.send("assign_profile", { client, profile });
  const servers = profile === null ? "every server" : `the profile \`${profile}\``;
  reportDone(`\`${client}\` is allowed, and gets ${servers}.`, () => hub.send("forget_client", { name: client }));
}

export async function removeClient(hub: Hub, { name, hasToken }: Client) {
  const body = [
    hasToken && "Its access token stops working.",
    "Patchbay forgets which profile it has, and its search mode. No server or profile is deleted.",
    "If it connects again while there are profiles, it is refused until you allow it.",
  ];
  const isConfirmed = await confirm({ title: `Remove ${name}?`, body: body.filter(Boolean).join(" "), verb: "Remove" });
  if (isConfirmed) await hub.send("forget_client", { name }).catch(reportFailure);
}
