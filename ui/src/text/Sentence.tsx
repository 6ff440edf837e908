import { visible } from "./untrusted";

/** One of the hub's messages, which are written for a terminal: `code` is set as code, and it gets a capital. */
export function Sentence({ text }: { text: string }) {
  // A first word with other than letters in it is a name or a path, whose case matters.
  return <WithCode text={text.replace(/^[a-z](?=[a-z]*[ ,])/, (letter) => letter.toUpperCase())} />;
}

/** Text in which `code` is set as code. */
export function WithCode({ text }: { text: string }) {
  const parts = visible(text).split(/`([^`]+)`/);
  return parts.map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part));
}

/** A message without the name that it begins with, for a place that already shows the name. */
export function withoutName(message: string, name: string): string {
  return message.startsWith(`\`${name}\``) ? message.slice(name.length + 2).replace(/^:? /, "") : message;
}
