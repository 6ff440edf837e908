import { useQueries } from "@tanstack/react-query";
import { Cable, FileText, Layers, MessageSquareText, Server, Wrench } from "lucide-react";
import { useMemo } from "react";
import { clearAction } from "../activity/RecordingSettings";
import type { Lists, ServerStatus } from "../api/generated";
import { replyQuery, useHub, useReply, useServers } from "../api/hooks";
import type { Hub } from "../api/hub";
import { navigate } from "../app/route";
import { foundActions } from "../clients/ClientList";
import { newProfileAction, openProfile } from "../clients/Profiles";
import { type Client, useRoster } from "../clients/roster";
import { newTokenAction } from "../clients/Tokens";
import { doctorAction } from "../doctor/DoctorDialog";
import { asText, parseObject } from "../json/exact";
import { reviewAction } from "../oversight/ToolChanges";
import { cureFor, serverActions } from "../servers/actions";
import { STATES } from "../servers/State";
import { TABS } from "../servers/tabs";
import { type Action, applies } from "./action";

/** A row of the palette. */
export type Entry = Action & { detail?: string };

const replies = (results: { data?: Lists }[]) => results.map(({ data }) => data);

/** What the page in view has `offered`, and then all that can be reached from any page. */
export function useEntries(offered: Action[]): Entry[] {
  const hub = useHub();
  const servers = useServers();
  const { clients = [] } = useRoster();
  const profiles = useReply("list_profiles", {}).data?.flatMap(({ name, problem }) => (problem ? [] : name)) ?? [];
  const lists = useQueries({
    queries: servers.map(({ name, listed_at_ms }) => ({
      ...replyQuery(hub, "get_lists", { name, start: false }),
      enabled: listed_at_ms !== null,
    })),
    combine: replies,
  });
  const items = useMemo(() => servers.flatMap(({ name }, index) => itemsOf(name, lists[index])), [servers, lists]);
  const labels = new Set(offered.map(({ label }) => label));
  const elsewhere = [
    ...servers.flatMap((server) => actionsOn(hub, server)),
    ...Object.values(foundActions(clients.flatMap(({ files }) => files))),
    ...clients.flatMap((client) => profileSwitches(hub, client, profiles)),
    ...profiles.map((name) => ({ label: `Edit the profile ${name}`, icon: Layers, run: () => openProfile(name) })),
    newProfileAction,
    newTokenAction,
    clearAction(hub, null),
  ];
  return [
    ...offered,
    ...servers.map(({ name, state }) => ({
      label: name,
      detail: STATES[state].word,
      icon: Server,
      run: () => navigate("servers", name),
    })),
    ...clients.map(({ name, title }) => ({
      label: title,
      detail: "client",
      icon: Cable,
      run: () => navigate("clients", name),
    })),
    ...elsewhere
      .filter((action) => applies(action) && !labels.has(action.label))
      // The shortcuts act on the open server only.
      .map((action) => ({ ...action, shortcut: undefined })),
    ...items,
    ...servers.flatMap(({ name }) =>
      TABS.map(({ id, label, icon }) => ({ label, detail: name, icon, run: () => navigate("servers", name, id) })),
    ),
  ];
}

function actionsOn(hub: Hub, server: ServerStatus): Action[] {
  const cure = server.problem && cureFor(hub, server, server.problem);
  return [
    ...Object.values(serverActions(hub, server)),
    ...(cure
      ? [{ ...cure, label: cure.label.includes(server.name) ? cure.label : `${server.name}: ${cure.label}` }]
      : []),
    doctorAction(hub, server.name),
    reviewAction(server),
  ];
}

function profileSwitches(hub: Hub, { name: client, title, rights }: Client, profiles: string[]): Action[] {
  return [...profiles, null].map((profile) => ({
    label: `Switch ${title} to ${profile === null ? "no profile" : `the profile ${profile}`}`,
    icon: Layers,
    applies: profile !== rights.profile,
    run: () => hub.send("assign_profile", { client, profile }),
  }));
}

/** A server's tools, resources and prompts. */
function itemsOf(server: string, lists: Lists | undefined): Entry[] {
  const kinds = [
    { tab: "tools", icon: Wrench, key: "name", definitions: lists?.tools },
    { tab: "resources", icon: FileText, key: "uri", definitions: lists?.resources },
    { tab: "resources", icon: FileText, key: "uriTemplate", definitions: lists?.templates },
    { tab: "prompts", icon: MessageSquareText, key: "name", definitions: lists?.prompts },
  ];
  return kinds.flatMap(({ tab, icon, key, definitions = [] }) =>
    definitions.map(parseObject).map((item) => {
      const id = asText(item[key]) ?? "";
      return { label: asText(item.name) ?? id, detail: server, icon, run: () => navigate("servers", server, tab, id) };
    }),
  );
}
