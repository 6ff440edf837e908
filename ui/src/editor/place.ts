import { getLocation, parseTree, findNodeAtLocation } from "jsonc-parser";

/** Keys, and a number for an item of a list. */
export type Path = (string | number)[];

/** Where in a document the cursor is, and the stretch of text that a completion would replace. */
export type Place = { from: number; to: number } & (
  | {
      kind: "key";
      /** The object that gets the key. */
      path: Path;
      /** The keys that the object already has, where they are known. */
      takenKeys: string[];
      isFollowedByColon: boolean;
    }
  | { kind: "value"; path: Path }
);

/** Finds the place in JSON that is still being typed, and so may be broken. */
export function placeInJson(text: string, cursor: number): Place {
  const { path, isAtPropertyKey, previousNode } = getLocation(text, cursor);
  let from = cursor - (/\w*$/.exec(text.slice(lineStart(text, cursor), cursor))?.[0].length ?? 0);
  let to = cursor;
  const isInString = previousNode && text[previousNode.offset] === '"' && previousNode.offset < cursor;
  if (isInString && cursor <= previousNode.offset + previousNode.length) {
    from = previousNode.offset;
    // A string with no closing quote yet runs to the end of its line. What follows the cursor is then not part of it.
    const closingQuote = /^[\w .-]*"(?=\s*([:,\]}]|$))/.exec(text.slice(cursor, from + previousNode.length + 1));
    to = cursor + (closingQuote?.[0].length ?? 0);
  }
  if (!isAtPropertyKey) return { kind: "value", path, from, to };

  const objectPath = path.slice(0, -1);
  const root = parseTree(text);
  const properties = (root && findNodeAtLocation(root, objectPath)?.children) ?? [];
  const takenKeys = properties
    .filter(({ offset }) => offset !== from)
    .map(({ children }) => String(children?.[0]?.value));
  const isFollowedByColon = text.slice(to).trimStart().startsWith(":");
  return { kind: "key", path: objectPath, takenKeys, isFollowedByColon, from, to };
}

/** The groups are: the indentation with any dashes, and the key, if the line has come as far as its colon. */
const YAML_LINE = /^([ -]*)(?:([\w$-]+):(?: +|$))?/;

/** Finds the place in block-style YAML by its indentation, since a half-typed line does not parse. */
export function placeInYaml(text: string, cursor: number): Place | null {
  const lines = text.slice(0, cursor).split("\n");
  const current = lines.at(-1) ?? "";
  const [start = "", , key] = YAML_LINE.exec(current) ?? [];
  const typed = current.slice(start.length);
  const isOneWord = /^[\w$./-]*$/.test(typed);
  if (!isOneWord || current.endsWith(":")) return null;

  const path = yamlPath(lines);
  const stretch = { from: cursor - typed.length, to: cursor };
  if (key !== undefined) return { kind: "value", path: [...path, key], ...stretch };
  return { kind: "key", path, takenKeys: [], isFollowedByColon: text[cursor] === ":", ...stretch };
}

/** The path of the object to which the last of the lines belongs. */
function yamlPath(lines: string[]): Path {
  const path: Path = [];
  // Going up, only a key or a dash to the left of this column is an ancestor.
  let column = Infinity;
  for (const line of lines.toReversed()) {
    const [, margin = "", key] = YAML_LINE.exec(line) ?? [];
    const isCursorLine = column === Infinity;
    if (isCursorLine) {
      column = margin.length;
    } else if (key !== undefined && margin.length < column) {
      path.unshift(key);
      column = margin.length;
    }
    for (let at = margin.length - 1; at >= 0; at--) {
      // A dash stands between two columns, because a list may be as far left as its key.
      if (margin[at] === "-" && at + 0.5 < column) {
        path.unshift(0);
        column = at + 0.5;
      }
    }
  }
  return path;
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}
