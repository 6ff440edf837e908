// Changes to JSON text that leave every other character as it is. The library's `modify` reformats the lines around a
// change, rounds long numbers, and removes the comments beside a member that it removes.

import { applyEdits, createScanner, type Edit, findNodeAtLocation, type Node, parseTree, visit } from "jsonc-parser";
import { isObject, type Json, member, parseJson, writeJson } from "../json/exact";

/** Keys, and a number for an item of a list. */
export type Path = (string | number)[];

const INDENT = "  ";

export function nodeAt(text: string, path: Path): Node | undefined {
  const root = parseTree(text, [], { allowTrailingComma: true });
  return root && findNodeAtLocation(root, path);
}

export function valueOf(text: string, node: Node): Json | undefined {
  return parseJson(text.slice(node.offset, endOf(node))).value;
}

export function isSameValue(a: Json | undefined, b: Json | undefined): boolean {
  return a === undefined || b === undefined ? a === b : writeJson(a) === writeJson(b);
}

export function commentsIn(text: string): string[] {
  const comments: string[] = [];
  visit(text, { onComment: (offset, length) => void comments.push(text.slice(offset, offset + length)) });
  return comments;
}

/** Makes `path` hold `value`, and touches only the members that differ. `undefined` removes it. */
export function withValue(text: string, path: Path, value: Json | undefined): string {
  const node = nodeAt(text, path);
  const parentPath = path.slice(0, -1);
  if (!node) {
    const count = nodeAt(text, parentPath)?.children?.length ?? 0;
    return value === undefined ? text : withMember(text, parentPath, count, value, String(path.at(-1)));
  }
  if (value === undefined) {
    const members = nodeAt(text, parentPath)?.children ?? [];
    const index = members.findIndex((candidate) => candidate.offset <= node.offset && node.offset < endOf(candidate));
    return withoutMember(text, parentPath, index);
  }

  const old = valueOf(text, node);
  if (isSameValue(old, value)) return text;
  if (Array.isArray(old) && Array.isArray(value)) return withItems(text, path, old, value);
  if (!isObject(old) || !isObject(value)) return withNodeReplaced(text, node, value);
  for (const key of new Set([...Object.keys(value), ...Object.keys(old)])) {
    text = withValue(text, [...path, key], member(value, key));
  }
  return text;
}

/** The items that are the same at the end of both lists stay, so that a comment stays with its item. */
function withItems(text: string, path: Path, old: Json[], wanted: Json[]): string {
  const shorter = Math.min(old.length, wanted.length);
  let sameAtStart = 0;
  while (sameAtStart < shorter && isSameValue(old[sameAtStart], wanted[sameAtStart])) sameAtStart++;
  let sameAtEnd = 0;
  while (sameAtStart + sameAtEnd < shorter && isSameValue(old.at(-1 - sameAtEnd), wanted.at(-1 - sameAtEnd))) {
    sameAtEnd++;
  }

  const oldEnd = old.length - sameAtEnd;
  const wantedEnd = wanted.length - sameAtEnd;
  for (let index = sameAtStart; index < wantedEnd; index++) {
    const item = wanted[index] ?? null;
    text = index < oldEnd ? withValue(text, [...path, index], item) : withMember(text, path, index, item);
  }
  for (let index = oldEnd - 1; index >= wantedEnd; index--) text = withoutMember(text, path, index);
  return text;
}

export function withNodeReplaced(text: string, node: Node, value: Json): string {
  const content = writeJson(value, "indented", marginAt(text, node.offset));
  return applyEdits(text, [{ offset: node.offset, length: node.length, content }]);
}

/** Adds a member at `index` of a list, or with `key` of an object. It is laid out like its neighbour. */
export function withMember(text: string, path: Path, index: number, value: Json, key?: string): string {
  const container = nodeAt(text, path);
  if (!container?.children) return text;
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const onNewLine = (margin: string) => `\n${margin}${label}${writeJson(value, "indented", margin)}`;
  const inline = label + writeJson(value);

  const previous = container.children[index - 1];
  const first = container.children[0];
  if (!first) {
    const margin = marginAt(text, container.offset);
    const closing = endOf(container) - 1;
    const afterComments = text.slice(0, closing).trimEnd().length;
    const content = `${onNewLine(margin + INDENT)}\n${margin}`;
    return applyEdits(text, [{ offset: afterComments, length: closing - afterComments, content }]);
  }
  if (!previous) {
    const content = startsLine(text, first) ? `${onNewLine(marginAt(text, first.offset))},` : `${inline}, `;
    return applyEdits(text, [insertion(container.offset + 1, content)]);
  }

  const comma = offsetOfCommaAfter(text, previous);
  const end = comma === undefined ? endOf(previous) : comma + 1;
  const restOfLine = /^[ \t]*(\/\/.*)?(?=\n)/.exec(text.slice(end))?.[0];
  if (!startsLine(text, previous) || restOfLine === undefined) {
    return applyEdits(text, [insertion(endOf(previous), `, ${inline}`)]);
  }
  const line = onNewLine(marginAt(text, previous.offset));
  const content = comma === undefined ? `,${restOfLine}${line}` : `${restOfLine}${line},`;
  return applyEdits(text, [{ offset: end, length: restOfLine.length, content }]);
}

/** Removes a member of a list or an object, and one comma. The comments around it stay. */
export function withoutMember(text: string, path: Path, index: number): string {
  const members = nodeAt(text, path)?.children ?? [];
  const removed = members[index];
  if (!removed) return text;

  let start = removed.offset;
  let end = endOf(removed);
  const edits: Edit[] = [];
  // The last member has no comma of its own, so the comma before it is removed.
  const ownComma = offsetOfCommaAfter(text, removed);
  const previous = members[index - 1];
  const comma = ownComma ?? (previous && offsetOfCommaAfter(text, previous));
  if (comma === end) end++;
  else if (comma !== undefined) edits.push({ offset: comma, length: 1, content: "" });

  const spaceAfter = /^[ \t]*/.exec(text.slice(end))?.[0].length ?? 0;
  const endsItsLine = text[end + spaceAfter] === "\n";
  if (endsItsLine) start = text.slice(0, start).trimEnd().length;
  else if (ownComma !== undefined || startsLine(text, removed)) end += spaceAfter;
  else start = text.slice(0, start).replace(/[ \t]+$/, "").length;
  return applyEdits(text, [...edits, { offset: start, length: end - start, content: "" }]);
}

function insertion(offset: number, content: string): Edit {
  return { offset, length: 0, content };
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function lineBefore(text: string, offset: number): string {
  return text.slice(text.lastIndexOf("\n", offset) + 1, offset);
}

function marginAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? "";
}

function startsLine(text: string, node: Node): boolean {
  return lineBefore(text, node.offset).trim() === "";
}

function offsetOfCommaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  const offset = scanner.getTokenOffset();
  return text[offset] === "," ? offset : undefined;
}
