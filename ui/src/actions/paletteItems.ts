import { useQueries } from "@tanstack/react-query";
import { Cable, FileText, Layers, MessageSquareText, Server, Wrench } from "lucide-react";
import { useMemo } from "react";
import { clearAction } from "../activity/RecordingSettings";
import type { Lists, ServerStatus } from "../api/generated";
import { replyQuery, useHub, useReply, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { navigate } from "../app/route";
import { openForm } from "../calls/openForm";
import { assignProfile } from "../clients/access";
import { type Client, linkableServers, useClients } from "../clients/client";
import { linkingActions } from "../clients/ClientList";
import { openLink } from "../clients/LinkDialog";
import { openProfile } from "../clients/ProfileDialog";
import { newProfileAction } from "../clients/Profiles";
import { newTokenAction } from "../clients/Tokens";
import { doctorAction } from "../doctor/DoctorDialog";
import { asText, parseObject } from "../json/exact";
import { reviewAction } from "../oversight/ToolChanges";
import { packageActions } from "../packages/actions";
import { fixActions, serverActions } from "../servers/actions";
import { STATES } from "../servers/State";
import { tabsOf } from "../servers/tabs";
import { type Action, applies } from "./action";

export type PaletteItem = Action & { detail?: string };

/** The actions of the page in view, and then everything that can be reached from any page. */
export function usePaletteItems(pageActions: Action[]): PaletteItem[] {
  const hub = useHub();
  const servers = useServers();
  const { clients = [] } = useClients();
  const profiles = useReply("list_profiles", {}).data ?? [];
  const catalogItems = useCatalogItems(servers);

  const profileNames = profiles.filter(({ problem }) => !problem).map(({ name }) => name);
  const globalActions = [
    ...servers.flatMap((server) => actionsOfServer(hub, server)),
    ...Object.values(linkingActions(clients.flatMap(({ files }) => files))),
    ...clients.flatMap(linkAndUnlink),
    ...clients.flatMap((client) => profileSwitches(hub, client, profileNames)),
    ...profileNames.map((name) => ({ label: `Edit the profile ${name}`, icon: Layers, run: () => openProfile(name) })),
    newProfileAction,
    newTokenAction,
    clearAction(hub, null),
  ];
  const pageLabels = new Set(pageActions.map(({ label }) => label));
  const otherActions = globalActions
    .filter((action) => applies(action) && !pageLabels.has(action.label))
    // A shortcut acts only on the open server, so it is not shown beside another server's action.
    .map((action) => ({ ...action, shortcut: undefined }));

  return [
    ...pageActions,
    ...servers.map(serverLink),
    ...clients.map(clientLink),
    ...otherActions,
    ...catalogItems,
    ...servers.flatMap(tabLinks),
  ];
}

function serverLink({ name, state }: ServerStatus): PaletteItem {
  return { label: name, detail: STATES[state].word, icon: Server, run: () => navigate("servers", name) };
}

function clientLink({ name, title }: Client): PaletteItem {
  return { label: title, detail: "client", icon: Cable, run: () => navigate("clients", name) };
}

function tabLinks(server: ServerStatus): PaletteItem[] {
  const { name } = server;
  return tabsOf(server).map(({ id, label, icon }) => ({
    label,
    detail: name,
    icon,
    run: () => navigate("servers", name, id),
  }));
}

function actionsOfServer(hub: Hub, server: ServerStatus): Action[] {
  const actions: Action[] = Object.values(serverActions(hub, server));
  for (const fix of server.problem ? fixActions(hub, server, server.problem) : []) {
    const label = fix.label.includes(server.name) ? fix.label : `${server.name}: ${fix.label}`;
    if (!actions.some((action) => action.label === label)) actions.push({ ...fix, label });
  }
  return [
    ...actions,
    ...Object.values(packageActions(hub, server)),
    doctorAction(hub, server.name),
    reviewAction(server),
  ];
}

function linkAndUnlink({ title, files }: Client): Action[] {
  const toLink = files.filter((file) => linkableServers(file).length > 0);
  const toUnlink = files.filter((file) => file.can_unlink);
  const unlink = () => openLink(toUnlink, { action: "unlink" });
  return [
    { label: `Link ${title}`, icon: Cable, applies: toLink.length > 0, run: () => openLink(toLink) },
    { label: `Unlink ${title}`, icon: Cable, applies: toUnlink.length > 0, run: unlink },
  ];
}

function profileSwitches(hub: Hub, client: Client, profiles: string[]): Action[] {
  const { title, rights } = client;
  return [...profiles, null].map((profile) => ({
    label: `Switch ${title} to ${profile === null ? "no profile" : `the profile ${profile}`}`,
    icon: Layers,
    applies: profile !== rights.profile,
    run: () => assignProfile(hub, client, profile),
  }));
}

/** The tools, resources and prompts of every server that has been listed. No server is started for them. */
function useCatalogItems(servers: ServerStatus[]): PaletteItem[] {
  const hub = useHub();
  const lists = useQueries({
    queries: servers.map(({ name, listed_at_ms }) => ({
      ...replyQuery(hub, "get_lists", { name, start: false }),
      enabled: listed_at_ms !== null,
    })),
    combine: dataOfEach,
  });
  return useMemo(() => servers.flatMap(({ name }, index) => catalogLinks(name, lists[index])), [servers, lists]);
}

/** This is not written inline, because `useQueries` keeps its result only while it gets the same function. */
function dataOfEach(results: { data?: Lists }[]) {
  return results.map(({ data }) => data);
}

function catalogLinks(server: string, lists: Lists | undefined): PaletteItem[] {
  const kinds = [
    { tab: "tools", icon: Wrench, key: "name", definitions: lists?.tools },
    { tab: "resources", icon: FileText, key: "uri", definitions: lists?.resources },
    { tab: "resources", icon: FileText, key: "uriTemplate", definitions: lists?.templates },
    { tab: "prompts", icon: MessageSquareText, key: "name", definitions: lists?.prompts },
  ];
  return kinds.flatMap(({ tab, icon, key, definitions = [] }) =>
    definitions.map(parseObject).map((item) => {
      const id = asText(item[key]) ?? "";
      return { label: asText(item.name) ?? id, detail: server, icon, run: () => openForm(server, tab, id) };
    }),
  );
}
