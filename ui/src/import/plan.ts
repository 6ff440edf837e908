import { useState } from "react";
import type { Choice, ImportedServer } from "../api/generated";
import { useServers } from "../api/hooks";
import { counted } from "../text/quantities";

export type Plan = ReturnType<typeof usePlan>;

/** A choice, and the preview of the server that was on screen when the user made it. */
type MadeChoice = { choice: Choice; preview: string };

/**
 * What the user has chosen for each of the servers in a preview. A choice to replace a server, or to let it have a
 * secret, holds only for what was shown: an edit of that server in the text takes it back.
 */
export function usePlan(servers: ImportedServer[] = [], verb = "Import") {
  const [madeChoices, setMadeChoices] = useState<ReadonlyMap<string, MadeChoice>>(new Map());
  const [allowedPreviews, setAllowedPreviews] = useState<string[]>([]);
  const savedNames = useServers().map(({ name }) => name);

  const isRepeated = (server: ImportedServer) => servers.find(({ name }) => name === server.name) !== server;
  const distinct = servers.filter((server) => !isRepeated(server));
  const choices = new Map<string, Choice>();
  for (const server of distinct) {
    const made = madeChoices.get(server.name);
    if (made && stillHolds(made, server)) choices.set(server.name, made.choice);
  }

  const borrowsOf = (server: ImportedServer) => {
    const isRenamed = choices.get(server.name)?.action === "rename";
    return isRenamed && server.clash ? server.clash.borrows_if_renamed : server.borrows;
  };
  const permissionOf = (server: ImportedServer) => JSON.stringify([previewOf(server), borrowsOf(server)]);
  const isAllowed = (server: ImportedServer) => allowedPreviews.includes(permissionOf(server));
  const lacksPermission = (server: ImportedServer) => borrowsOf(server).length > 0 && !isAllowed(server);
  const importable = distinct.filter((server) => !lacksPermission(server));
  const { added, replaced, withTakenName } = planImport(importable, choices, savedNames);
  return {
    choices,
    /** The user's choices, as fields of an import request. */
    decisions: { choices: Object.fromEntries(choices), allowed: distinct.filter(isAllowed).map(({ name }) => name) },
    /** Whether an earlier server has the same name, or has no name either. Only the first is imported. */
    isRepeated,
    /** The secrets and files that a server would be sent, as it is chosen. */
    borrowsOf,
    /** Whether a server would be sent a secret or a file that the user has not allowed it to have. */
    lacksPermission,
    allow(server: ImportedServer, isAllowed: boolean) {
      const others = allowedPreviews.filter((other) => other !== permissionOf(server));
      setAllowedPreviews(isAllowed ? [...others, permissionOf(server)] : others);
    },
    /** The servers whose new name is not free. */
    withTakenName,
    /** `NAME-2`, or the next such name that is free. */
    freeNameFor(name: string) {
      const taken = [...savedNames, ...servers.map((server) => server.name)];
      let number = 2;
      while (taken.includes(`${name}-${number}`)) number += 1;
      return `${name}-${number}`;
    },
    count: added + replaced,
    canImport: added + replaced > 0 && withTakenName.length === 0,
    buttonLabel: buttonLabel(verb, added, replaced),
    /** Without a choice, a new server is added and a server whose name is taken is skipped. */
    choose(server: ImportedServer, choice?: Choice) {
      const next = new Map(madeChoices);
      if (choice) next.set(server.name, { choice, preview: previewOf(server) });
      else next.delete(server.name);
      setMadeChoices(next);
    },
  };
}

function previewOf({ name, entry, existing, clash }: ImportedServer): string {
  return JSON.stringify([name, entry, existing, clash]);
}

/** A choice also ends when the preview no longer has the control with which it was made. */
function stillHolds({ choice, preview }: MadeChoice, server: ImportedServer): boolean {
  switch (choice.action) {
    case "skip":
      return true;
    case "rename":
      return server.name === "" || server.standing === "clash";
    case "replace":
      return preview === previewOf(server);
  }
}

/** How many servers an import would add and replace, and which of them were given a name that is not free. */
function planImport(servers: ImportedServer[], choices: ReadonlyMap<string, Choice>, savedNames: string[]) {
  const addedNames: string[] = [];
  const renames: { from: string; to: string }[] = [];
  let replaced = 0;
  for (const { name, standing } of servers) {
    const choice = choices.get(name);
    const isSkipped = standing === "same" || choice?.action === "skip" || (standing === "clash" && !choice);
    if (isSkipped) continue;
    if (choice?.action === "replace") {
      replaced += 1;
    } else if (choice?.action === "rename") {
      renames.push({ from: name, to: choice.name });
      addedNames.push(choice.name);
    } else {
      addedNames.push(name);
    }
  }

  const allNames = [...savedNames, ...addedNames];
  const isUsedTwice = (name: string) => name !== "" && allNames.indexOf(name) !== allNames.lastIndexOf(name);
  return {
    added: addedNames.filter((name) => name.trim() !== "").length,
    replaced,
    withTakenName: renames.filter(({ to }) => isUsedTwice(to)).map(({ from }) => from),
  };
}

function buttonLabel(verb: string, added: number, replaced: number): string {
  if (replaced === 0) return added > 0 ? `${verb} ${counted(added, "server")}` : verb;
  return added > 0 ? `${verb} ${added} and replace ${replaced}` : `Replace ${counted(replaced, "server")}`;
}
