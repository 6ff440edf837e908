import type { ReactNode } from "react";
import "./json.css";

const TOKEN = /("(?:[^"\\\n]|\\.)*")(\s*:)?|(\/\/.*|\/\*[^]*?\*\/)|(-?\d[\d.eE+-]*|\b(?:true|false|null)\b)/g;
const LIMIT = 30_000;

/** JSON in colour. It takes any text, since it also shows what is being typed. */
export function Highlighted({ text }: { text: string }) {
  if (text.length > LIMIT) return text;
  const parts: ReactNode[] = [];
  let end = 0;
  for (const { 0: token, 1: string, 2: colon, 3: comment, index } of text.matchAll(TOKEN)) {
    const kind = colon ? "key" : string ? "string" : comment ? "comment" : "literal";
    parts.push(
      text.slice(end, index),
      <span key={index} className={`json-${kind}`}>
        {token}
      </span>,
    );
    end = index + token.length;
  }
  return [...parts, text.slice(end)];
}
