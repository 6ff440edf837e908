import { Link2 } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { diagnosis } from "../api/backend";
import { CopyButton } from "../controls/Button";
import { ExternalLink } from "../controls/ExternalLink";
import { Segmented } from "../controls/inputs";
import { Problem } from "../controls/Problem";
import { asList, asObject, asText, type Json, type JsonObject, parseJson, writeJson } from "../json/exact";
import { JsonTree } from "../json/JsonTree";
import { LongText } from "../text/LongText";
import { Markdown, MARKDOWN_LIMIT } from "../text/Markdown";
import { shorten } from "../text/untrusted";
import { Media } from "./Media";

const BLOCKS = 20;
/** Reading a longer text as JSON would hold up the window, so that waits for a click. */
const PARSED_UNASKED = 2_000_000;
const MARKDOWN_SIGNS = /^#{1,4} \S|^```|\*\*\S[^*\n]{0,200}\*\*|\]\(https?:|^\|? ?:?-{3,}:? ?\|/m;

/** The result of a tool call, a resource read or a prompt, as a person would read it. */
export function RenderedResult({ result }: { result: JsonObject }) {
  const [shown, setShown] = useState(BLOCKS);
  const { content, contents, messages, structuredContent } = result;
  if (!content && !contents && !messages && !structuredContent) return <JsonTree value={result} />;
  const blocks = [
    ...asList(content).map((block) => ({ block, label: undefined })),
    ...asList(contents).map((resource) => ({ block: { type: "resource", resource }, label: undefined })),
    ...asList(messages)
      .map(asObject)
      .map((message) => ({ block: message.content ?? null, label: asText(message.role) })),
  ];
  return (
    <>
      {blocks.length === 0 && !structuredContent && <p className="faint">The result is empty.</p>}
      {blocks.slice(0, shown).map(({ block, label }, index) => (
        <Block key={index} value={block} label={label} />
      ))}
      {blocks.length > shown && (
        <button type="button" className="link" onClick={() => setShown(shown + BLOCKS)}>
          Show more ({blocks.length - shown} left)
        </button>
      )}
      {structuredContent !== undefined && (
        <Frame label="structured content">
          <JsonTree value={structuredContent} />
        </Frame>
      )}
    </>
  );
}

export function RenderedError({ error }: { error: JsonObject }) {
  const message = shorten(asText(error.message) ?? "the server gave no reason", 4000);
  return (
    <>
      <Problem problem={diagnosis("server_error", message, `JSON-RPC error ${writeJson(error.code ?? null)}`)} />
      {error.data !== undefined && <JsonTree value={error.data} />}
    </>
  );
}

function Block({ value, label }: { value: Json; label?: string }) {
  const block = asObject(value);
  const body = block.type === "resource" ? asObject(block.resource) : block;
  const [text, data, uri, mimeType] = [body.text, body.data ?? body.blob, body.uri, body.mimeType].map(asText);
  if (block.type === "resource_link" && uri) return <ResourceLink uri={uri} link={block} />;
  const caption = [label, uri].filter(Boolean).join(" · ");
  if (text !== undefined) return <TextBlock label={caption || "text"} text={text} mimeType={mimeType} />;
  return (
    <Frame label={caption || (mimeType ?? asText(block.type) ?? "content")}>
      {data !== undefined ? <Media base64={data} mimeType={mimeType ?? ""} /> : <JsonTree value={value} />}
    </Frame>
  );
}

function Frame({ label, aside, children }: { label: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <div className="result-block">
      <div className="row">
        <span className="faint clip grow">{shorten(label, 300)}</span>
        {aside}
      </div>
      {children}
    </div>
  );
}

function TextBlock({ label, text, mimeType }: { label: string; text: string; mimeType?: string }) {
  const [plain, setPlain] = useState(text.length > PARSED_UNASKED);
  const mayBeJson = /^\s*[{[]/.test(text);
  const isUnread = plain && text.length > PARSED_UNASKED;
  const json = useMemo(() => (mayBeJson && !isUnread ? parseJson(text).value : undefined), [text, mayBeJson, isUnread]);
  const markdown = text.length <= MARKDOWN_LIMIT && (mimeType === "text/markdown" || MARKDOWN_SIGNS.test(text));
  const rich = json !== undefined || (mayBeJson && isUnread) ? "Tree" : markdown ? "Markdown" : undefined;
  const toggle = rich && (
    <Segmented
      label="Show text as"
      options={[
        ["rich", rich],
        ["plain", "Text"],
      ]}
      value={plain ? "plain" : "rich"}
      onChange={(view) => setPlain(view === "plain")}
    />
  );
  return (
    <Frame label={label} aside={toggle}>
      {plain || !rich ? (
        <LongText text={text} />
      ) : json !== undefined ? (
        <JsonTree value={json} />
      ) : (
        <Markdown text={text} />
      )}
    </Frame>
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
