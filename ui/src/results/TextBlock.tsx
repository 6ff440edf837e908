import { visit } from "jsonc-parser";
import { type ReactNode, useMemo, useState } from "react";
import { Segmented } from "../controls/inputs";
import { parseJson } from "../json/exact";
import { JsonTree } from "../json/JsonTree";
import { LongText } from "../text/LongText";
import { Markdown, MARKDOWN_LIMIT } from "../text/Markdown";
import { Captioned } from "./Captioned";

/** Reading a longer text as JSON would hold up the window, so that waits for a click. */
const MAX_PARSED_WITHOUT_CLICK = 2_000_000;
/** A heading, a list, a code fence, bold text, a web link or a table's rule. For any of them, Markdown is offered. */
const MARKDOWN_SIGNS = /^#{1,4} \S|^[-*] \S|^```|\*\*\S[^*\n]{0,200}\*\*|\]\(https?:|^\|? ?:?-{3,}:? ?\|/m;

type View = "Text" | "Tree" | "Markdown";
type Props = { label: string; text: string; mimeType: string; save?: ReactNode };

/** A text as it is. It is drawn as a tree or as Markdown only if the user or its MIME type says so. */
export function TextBlock({ label, text, mimeType, save }: Props) {
  const [chosenView, setChosenView] = useState<View>();
  const mayBeJson = /^\s*[{[]/.test(text);
  const waitsForClick = text.length > MAX_PARSED_WITHOUT_CLICK && chosenView !== "Tree";
  const shouldParse = mayBeJson && !waitsForClick;
  const json = useMemo(() => (shouldParse ? parseJson(text).value : undefined), [text, shouldParse]);
  const isJsonType = /[/+]json$/.test(mimeType);
  const wantsTree = json !== undefined && (chosenView === "Tree" || isJsonType);
  const isTreeExact = useMemo(() => wantsTree && !hasCommentOrRepeatedKey(text), [text, wantsTree]);
  const isMarkdownType = mimeType === "text/markdown";

  let otherView: View | undefined;
  let firstView: View = "Text";
  if (json !== undefined || (mayBeJson && text.length > MAX_PARSED_WITHOUT_CLICK)) {
    otherView = "Tree";
    if (isJsonType && isTreeExact) firstView = "Tree";
  } else if (text.length <= MARKDOWN_LIMIT && (isMarkdownType || MARKDOWN_SIGNS.test(text))) {
    otherView = "Markdown";
    if (isMarkdownType) firstView = "Markdown";
  }
  const view = chosenView ?? firstView;

  let body = text === "" ? <p className="faint">The text is empty.</p> : <LongText text={text} />;
  if (view === "Tree" && json !== undefined) body = <JsonTree value={json} />;
  if (view === "Markdown") body = <Markdown text={text} />;

  const aside = (
    <>
      {otherView && (
        <Segmented<View>
          label="Show text as"
          options={[
            ["Text", "Text"],
            [otherView, otherView],
          ]}
          value={view}
          onChange={setChosenView}
        />
      )}
      {save}
    </>
  );
  return (
    <Captioned label={label} aside={aside}>
      {view === "Tree" && json === undefined && <p className="warn">This is not valid JSON, so it has no tree.</p>}
      {view === "Tree" && json !== undefined && !isTreeExact && (
        <p className="warn">The tree is not exactly the text, which has a comment or a repeated key.</p>
      )}
      {body}
    </Captioned>
  );
}

/** Whether JSON has something that its tree would leave out. */
function hasCommentOrRepeatedKey(text: string): boolean {
  let isFound = false;
  const keysOfOpenObjects: Set<string>[] = [];
  visit(text, {
    onComment: () => {
      isFound = true;
    },
    onObjectBegin: () => void keysOfOpenObjects.push(new Set()),
    onObjectEnd: () => void keysOfOpenObjects.pop(),
    onObjectProperty: (key) => {
      const keys = keysOfOpenObjects.at(-1);
      if (keys?.has(key)) isFound = true;
      keys?.add(key);
    },
  });
  return isFound;
}
