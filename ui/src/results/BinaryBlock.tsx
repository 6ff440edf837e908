import { useEffect, useMemo, useState } from "react";
import { formatBytes } from "../text/quantities";
import { Captioned } from "./Captioned";
import { SaveButton } from "./SaveButton";
import { TextBlock } from "./TextBlock";

type Bytes = Uint8Array<ArrayBuffer>;
type Props = { label: string; base64: string; mimeType: string; uri?: string };

/** Content that a server sent as base64. An image, a sound or a text is shown, and anything can be saved. */
export function BinaryBlock({ label, base64, mimeType, uri }: Props) {
  const [isBroken, setIsBroken] = useState(false);
  const kind = /^(image|audio)\/[\w.+-]+$/.exec(mimeType)?.[1];
  const bytes = useMemo(() => decodeBase64(base64), [base64]);
  const text = useMemo(() => (bytes && !kind ? decodeText(bytes) : undefined), [bytes, kind]);
  if (!bytes) {
    return (
      <Captioned label={label}>
        <p className="soft">What the server sent is not valid base64. Raw shows it as it came.</p>
      </Captioned>
    );
  }

  const save = <SaveButton content={bytes} uri={uri} mimeType={mimeType} />;
  if (text !== undefined)
    return <TextBlock label={`${label} · from base64`} text={text} mimeType={mimeType} save={save} />;

  const fail = () => setIsBroken(true);
  let body = (
    <p className="soft wrap">
      {formatBytes(bytes.length)} of {mimeType.slice(0, 100) || "binary data"} that cannot be shown here. Save it to
      open it with another program.
    </p>
  );
  if (kind === "image" && !isBroken) {
    // A data address has no origin, so an SVG can run no script even if it is opened on its own.
    const source = `data:${mimeType};base64,${base64}`;
    body = <img className="result-image" alt="Sent by the server" src={source} onError={fail} />;
  } else if (kind === "audio" && !isBroken) {
    body = <Sound bytes={bytes} mimeType={mimeType} onError={fail} />;
  }
  return (
    <Captioned label={label} aside={save}>
      {body}
    </Captioned>
  );
}

function Sound({ bytes, mimeType, onError }: { bytes: Bytes; mimeType: string; onError: () => void }) {
  const [source, setSource] = useState<string>();
  useEffect(() => {
    // The content security policy allows sound only from `blob:`.
    const url = URL.createObjectURL(new Blob([bytes], { type: mimeType }));
    setSource(url);
    return () => URL.revokeObjectURL(url);
  }, [bytes, mimeType]);
  return <audio className="result-audio" controls src={source} onError={onError} />;
}

function decodeBase64(base64: string): Bytes | undefined {
  try {
    // Some servers use the alphabet for URLs.
    const binary = atob(base64.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = new Uint8Array(binary.length);
    for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
    return bytes;
  } catch {
    return undefined;
  }
}

/** The text that the bytes spell in UTF-8, unless they are binary. */
function decodeText(bytes: Bytes): string | undefined {
  if (bytes.includes(0)) return undefined;
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
