import { Link2 } from "lucide-react";
import { useState } from "react";
import { diagnosis } from "../api/backend";
import { CopyButton } from "../controls/Button";
import { ExternalLink } from "../controls/ExternalLink";
import { Problem } from "../controls/Problem";
import { asList, asObject, asText, type Json, type JsonObject, writeJson } from "../json/exact";
import { JsonTree } from "../json/JsonTree";
import { shorten } from "../text/untrusted";
import { BinaryBlock } from "./BinaryBlock";
import { Captioned } from "./Captioned";
import { SaveButton } from "./SaveButton";
import { TextBlock } from "./TextBlock";

/** A result can have thousands of blocks, so the rest wait for "Show more". */
const BLOCKS_PER_PAGE = 20;

/** The result of a tool call, a resource read or a prompt, as a person would read it. */
export function RenderedResult({ result }: { result: JsonObject }) {
  const [shown, setShown] = useState(BLOCKS_PER_PAGE);
  const { content, contents, messages, structuredContent } = result;
  if (!content && !contents && !messages && !structuredContent) return <JsonTree value={result} />;
  const blocks = blocksOf(result);
  return (
    <>
      {blocks.length === 0 && !structuredContent && <p className="faint">The result is empty.</p>}
      {blocks.slice(0, shown).map(({ block, label }, index) => (
        <Block key={index} value={block} label={label} />
      ))}
      {blocks.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown + BLOCKS_PER_PAGE)}>
          Show more ({blocks.length - shown} left)
        </button>
      )}
      {structuredContent !== undefined && (
        <Captioned label="structured content">
          <JsonTree value={structuredContent} />
        </Captioned>
      )}
    </>
  );
}

/** A tool's content, a resource's contents or a prompt's messages, all as content blocks. */
function blocksOf({ content, contents, messages }: JsonObject) {
  const blocks: { block: Json; label?: string }[] = [];
  for (const block of asList(content)) blocks.push({ block });
  for (const resource of asList(contents)) blocks.push({ block: { type: "resource", resource } });
  for (const message of asList(messages).map(asObject)) {
    blocks.push({ block: message.content ?? null, label: asText(message.role) });
  }
  return blocks;
}

export function RenderedError({ error }: { error: JsonObject }) {
  const reason = shorten(asText(error.message) ?? "It gave no reason.", 4000);
  const code = `JSON-RPC error ${writeJson(error.code ?? null)}`;
  // The server's words are evidence, which is shown character for character.
  const problem = { ...diagnosis("server_error", "the server answered with an error", code), evidence: [reason] };
  return (
    <>
      <Problem problem={problem} />
      {error.data !== undefined && <JsonTree value={error.data} />}
    </>
  );
}

function Block({ value, label }: { value: Json; label?: string }) {
  const block = asObject(value);
  const body = block.type === "resource" ? asObject(block.resource) : block;
  const text = asText(body.text);
  const data = asText(body.data ?? body.blob);
  const uri = asText(body.uri);
  const mimeType = (asText(body.mimeType) ?? "").replace(/;.*/s, "").trim().toLowerCase();
  if (block.type === "resource_link" && uri) return <ResourceLink uri={uri} link={block} />;
  const caption = [label, uri].filter(Boolean).join(" · ");
  if (text !== undefined) {
    const save = uri !== undefined && <SaveButton content={text} uri={uri} mimeType={mimeType} />;
    return <TextBlock label={caption || "text"} text={text} mimeType={mimeType} save={save} />;
  }
  const kind = caption || mimeType || (asText(block.type) ?? "content");
  if (data !== undefined) return <BinaryBlock label={kind} base64={data} mimeType={mimeType} uri={uri} />;
  return (
    <Captioned label={kind}>
      <JsonTree value={value} />
    </Captioned>
  );
}

function ResourceLink({ uri, link }: { uri: string; link: JsonObject }) {
  const description = asText(link.description);
  return (
    <div className="well row result-link">
      <Link2 className="faint" />
      <div className="grow wrap">
        <p>{shorten(asText(link.title) ?? asText(link.name) ?? "Resource", 300)}</p>
        <p className="mono soft">
          <ExternalLink href={uri}>{shorten(uri, 300)}</ExternalLink>
        </p>
        {description && <p className="faint">{shorten(description, 1000)}</p>}
      </div>
      <CopyButton label="Copy the address" text={uri} />
    </div>
  );
}
