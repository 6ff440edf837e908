// What a tick in the grid does: it changes the client's file, its profile, or both.

import type { FoundClient, LinkChange } from "../api/generated";
import type { Hub } from "../api/hub";
import { confirm } from "../controls/Dialog";
import { reportDone } from "../controls/Toasts";
import { Sentence } from "../text/Sentence";
import { type Client, readAgain } from "./client";
import { describeDone, openLink } from "./LinkDialog";

export type Tick = { client: Client; server: string; on: boolean };

/** Gives a server to a client, or takes it away. Whatever does more than the tick shows is put to the user first. */
export async function applyTick(hub: Hub, tick: Tick): Promise<void> {
  const { client, server, on } = tick;
  const isMergedWithoutFile = client.merged && !client.files.some((file) => file.merged);
  // A client that can already reach the server, by a token or an entry, needs only a change of its profile.
  if (isMergedWithoutFile || (on && client.given.includes(server))) await changeProfile(hub, tick);
  else await changeFiles(hub, tick);
  await Promise.all([readAgain(hub, "find_clients"), readAgain(hub, "list_clients"), readAgain(hub, "list_profiles")]);
}

async function changeProfile(hub: Hub, { client, server, on }: Tick): Promise<void> {
  const request = { client: client.name, server, shared: on, dry_run: false };
  const newProfile = await hub.send("share_server", { ...request, dry_run: true });
  if (newProfile !== null) {
    const isConfirmed = await confirm({
      title: on ? `Give ${server} to ${client.title}?` : `Hide ${server} from ${client.title}?`,
      body: <Sentence text={`${newProfile}.`} />,
      verb: on ? `Give ${server}` : `Hide ${server}`,
    });
    if (!isConfirmed) return;
  }
  await hub.send("share_server", request);
  reportDone(`\`${client.title}\` ${on ? "has" : "no longer has"} \`${server}\`.${profileNote(client)}`, async () => {
    await hub.send("share_server", { ...request, shared: !on });
    if (newProfile !== null) await returnToSharedProfile(hub, client);
  });
}

async function changeFiles(hub: Hub, { client, server, on }: Tick): Promise<void> {
  const send = (found: FoundClient, change: LinkChange, dry_run: boolean) =>
    hub.send("change_link", { client: found.client, file: found.file, change, dry_run, basis: null });
  const change = { action: on ? "give" : "take", server } as const;
  const files = filesToChange(client, server);

  let needsPreview = false;
  for (const found of files) {
    const { difference, paste, notes } = await send(found, change, true);
    const removesLines = !on && difference !== "";
    if (removesLines || paste !== null || notes.length > 0) needsPreview = true;
  }
  const sharesProfile = await isProfileShared(hub, client);
  const undo = async (found: FoundClient) => {
    await send(found, { action: on ? "take" : "give", server }, false);
    if (sharesProfile) await returnToSharedProfile(hub, client);
  };
  if (needsPreview) return openLink(files, change, undo);
  for (const found of files) {
    reportDone(describeDone(found.title, change, await send(found, change, false)) + profileNote(client), () =>
      undo(found),
    );
  }
}

function profileNote({ rights }: Client): string {
  return rights.profile === null ? "" : " Its profile was changed to match.";
}

/** The files that have an entry for the server, or else those with a merged entry, or else the client's first file. */
function filesToChange({ files }: Client, server: string): FoundClient[] {
  const withEntry = files.filter((file) => file.given.includes(server));
  if (withEntry.length > 0) return withEntry;
  const merged = files.filter((file) => file.merged);
  if (merged.length > 0) return merged;
  return files.slice(0, 1);
}

async function isProfileShared(hub: Hub, { rights }: Client): Promise<boolean> {
  const profiles = await hub.send("list_profiles", {});
  return profiles.some(({ name, clients }) => name === rights.profile && clients.length > 1);
}

/** A tick gives a client a copy of a profile that it shares. `before` is the client as it was before that tick. */
async function returnToSharedProfile(hub: Hub, before: Client): Promise<void> {
  const shared = before.rights.profile;
  const { rights } = await hub.send("list_clients", {});
  const copy = rights[before.name]?.profile ?? null;
  if (shared === null || copy === shared) return;
  await hub.send("assign_profile", { client: before.name, profile: shared });
  if (copy !== null) await hub.send("remove_profile", { name: copy });
}
