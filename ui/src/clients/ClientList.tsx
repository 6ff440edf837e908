import { Copy, Link2, Unlink2 } from "lucide-react";
import type { ReactNode } from "react";
import type { Action } from "../actions/action";
import { ActionButton } from "../actions/ActionButton";
import type { FoundClient } from "../api/generated";
import { useHub } from "../api/hooks";
import { useStore } from "../api/store";
import { href } from "../app/route";
import { Button } from "../controls/Button";
import { Badge, Section } from "../controls/layout";
import { Problem, Warning } from "../controls/Problem";
import { openFound } from "../import/FoundDialog";
import { counted } from "../text/quantities";
import { WithCode } from "../text/Sentence";
import { type Client, linkableServers } from "./client";
import { openLink } from "./LinkDialog";

export const WHAT_LINKING_DOES =
  "Linking copies a client's servers into Patchbay, and edits the client's config file. The client then reaches its " +
  "servers through Patchbay, where you see each call. You are shown the edit first, and Unlink puts the file back.";

/** What can be done with the clients that still run servers by themselves. */
export function linkingActions(files: FoundClient[]) {
  const unlinked = files.filter((found) => linkableServers(found).length > 0);
  const applies = unlinked.length > 0;
  const count = counted(new Set(unlinked.map(({ client }) => client)).size, "client");
  return {
    link: { label: applies ? `Link ${count}` : "Link all", icon: Link2, applies, run: () => openLink(unlinked) },
    import: {
      label: "Copy the servers of my clients, without linking",
      shortLabel: "Copy servers",
      icon: Copy,
      applies,
      run: openFound,
    },
  } satisfies Record<string, Action>;
}

/** The config files of the clients on this computer, with the buttons that link and unlink them. */
export function ClientList({ clients }: { clients: Client[] }) {
  const files = clients.flatMap((client) => client.files);
  const actions = linkingActions(files);
  const linked = files.filter(({ can_unlink }) => can_unlink);
  const unlinkAll: Action = {
    label: "Unlink all",
    icon: Unlink2,
    applies: linked.length > 1,
    run: () => openLink(linked, { action: "unlink" }),
  };
  const aside = (
    <>
      {unlinkAll.applies && <ActionButton action={unlinkAll} tone="quiet" />}
      {actions.link.applies && <ActionButton action={actions.import} tone="quiet" />}
      {actions.link.applies && <ActionButton action={actions.link} />}
    </>
  );
  return (
    <Section title="On this computer" aside={aside}>
      <p className="faint">{WHAT_LINKING_DOES}</p>
      <ul className="card">
        {files.length === 0 && (
          <li className="row card-row faint">
            No AI client, such as Claude Desktop or Cursor, was found. You can connect one by hand, below.
          </li>
        )}
        {files.map((found) => (
          <FileRow key={`${found.client} ${found.file}`} found={found}>
            <a className="link" href={href("clients", found.client)}>
              {found.title}
            </a>
          </FileRow>
        ))}
      </ul>
    </Section>
  );
}

/** One file of a client: how it is linked, and the buttons that change that. */
export function FileRow({ found, children }: { found: FoundClient; children?: ReactNode }) {
  const { title, file, unlinked, given, merged, can_unlink, problem } = found;
  const linkable = linkableServers(found);
  const isLinked = merged || given.length > 0;
  const canLink = !problem && (linkable.length > 0 || !isLinked);
  // A client with no servers has nothing to link one by one, so it gets the combined server.
  const link = () => openLink([found], { action: "link", merged: merged || linkable.length === 0 });
  return (
    <li className="stack tight card-row client-file">
      <div className="row">
        {children}
        <span className="mono faint clip grow" title={file}>
          {file}
        </span>
        {isLinked && (
          <Badge tone="good">{merged ? "linked, combined into one server" : `${given.length} linked`}</Badge>
        )}
        {linkable.length > 0 && <Badge>{counted(linkable.length, "server")} not linked</Badge>}
        {can_unlink && (
          <Button aria-label={`Unlink ${title}`} onClick={() => openLink([found], { action: "unlink" })}>
            Unlink
          </Button>
        )}
        {canLink && (
          <Button aria-label={`Link ${title}`} onClick={link}>
            Link
          </Button>
        )}
      </div>
      {unlinked.map(
        ({ name, left_because }, index) =>
          left_because && (
            <p key={index} className="faint wrap">
              <WithCode text={`Linking leaves \`${name}\` as it is: ${left_because}.`} />
            </p>
          ),
      )}
      <MissingServers found={found} />
      {problem && <Problem problem={problem} />}
    </li>
  );
}

/** The servers that a client's file asks Patchbay for, and that Patchbay does not have. */
function MissingServers({ found }: { found: FoundClient }) {
  const servers = useStore(useHub().servers);
  if (!servers) return null;
  const missing = [...new Set(found.given)].filter((server) => !servers.some(({ name }) => name === server));
  return missing.map((server) => (
    <Warning key={server}>
      <div className="row">
        <p className="grow wrap">
          <WithCode text={`${found.title} asks for \`${server}\`, and Patchbay has no server of that name.`} />
        </p>
        <Button onClick={() => openLink([found], { action: "take", server })}>Remove it from {found.title}</Button>
      </div>
    </Warning>
  ));
}
