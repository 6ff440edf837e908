/* eslint-disable no-control-regex -- control characters are this file's subject */

const COLOUR = /\x1b\[[\d;]*m/g;
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)/g;

/** Spells out control characters and direction overrides, which could hide or reorder part of a text. */
export function visible(text: string): string {
  return text.replace(UNSEEN, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** `visible`, and also what has no width. A model reads such characters, so whoever approves a text must see them. */
export function revealed(text: string): string {
  const spelt = (character: string) => `\\u{${character.codePointAt(0)?.toString(16)}}`;
  return visible(text).replace(/\p{Default_Ignorable_Code_Point}/gu, spelt);
}

/** A line meant for a terminal, without its colour codes. */
export function plainLine(text: string): string {
  return visible(text.replace(COLOUR, ""));
}

/** The address, if it is one that may be opened: http or https. */
export function webAddress(text: string): URL | null {
  try {
    const url = new URL(text);
    return url.protocol === "http:" || url.protocol === "https:" ? url : null;
  } catch {
    return null;
  }
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
