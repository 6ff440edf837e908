import { Download } from "lucide-react";
import { ActionButton } from "../actions/ActionButton";
import { useHub } from "../api/hooks";
import { download } from "../controls/download";

const MAX_NAME_LENGTH = 100;
/** The types whose files do not end in the second half of the type. */
const EXTENSIONS = new Map([
  ["text/plain", "txt"],
  ["text/markdown", "md"],
  ["audio/mpeg", "mp3"],
  ["application/octet-stream", "bin"],
]);

type Props = {
  content: string | Uint8Array<ArrayBuffer>;
  uri?: string;
  /** In lower case, and with no parameters. */
  mimeType: string;
};

/** Saves one part of a result as a file, byte for byte. */
export function SaveButton({ content, uri = "", mimeType }: Props) {
  const hub = useHub();
  const name = fileName(uri, mimeType, typeof content === "string" ? "txt" : "bin");
  const save = { label: `Save as ${name}`, icon: Download, run: () => download(hub, name, new Blob([content])) };
  return <ActionButton action={save} show="icon" />;
}

/** The end of the address, with an extension from the type if it has none. */
function fileName(uri: string, mimeType: string, fallbackExtension: string): string {
  const [kind, subtype] = /^(\w+)\/(?:x-)?(\w+)(?:\+\w+)?$/.exec(mimeType)?.slice(1) ?? [];
  const lastSegment =
    uri
      .replace(/[?#].*/s, "")
      .split("/")
      .findLast(Boolean) ?? "";
  const safeSegment = decoded(lastSegment).replace(/[^\p{L}\p{N}._ -]/gu, "_");
  const name = safeSegment.slice(-MAX_NAME_LENGTH).replace(/^[. ]+/, "") || (kind ?? "content");
  if (/\.\w+$/.test(name)) return name;
  return `${name}.${EXTENSIONS.get(mimeType) ?? subtype ?? fallbackExtension}`;
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
