// Compares a diagnosis with its section of messages.txt.
// With PATCHBAY_UPDATE_SNAPSHOTS=1 it writes the section instead;
// run one test file at a time for that.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { WORDS_OF_THE_CODE } from "../rig/words.mjs";

const FILE = new URL("messages.txt", import.meta.url);

const FOR_A_TERMINAL_OR_A_MODEL = /`patchbay |\bthe user\b/;
/** No window is open when these are shown. */
const TERMINAL_ONLY_CODES = ["hub_running"];

/** The text of each section, by its title. A section begins with the line "== TITLE". */
export function snapshots() {
  const sections = readFileSync(FILE, "utf8").split(/^== /m).slice(1);
  const texts = new Map();
  for (const section of sections) {
    const [, title, text] = /^(.*)\n([^]*?)\n*$/.exec(section);
    texts.set(title, text);
  }
  return texts;
}

/** Evidence is left out: it is in the words of other programs, which change. */
export function assertSnapshot(title, home, { code, message, hint, window_hint, fix }) {
  assert.ok(code, message);
  assert.doesNotMatch([message, hint, window_hint, fix?.label].join("\n"), WORDS_OF_THE_CODE);
  if (!TERMINAL_ONLY_CODES.includes(code)) assert.doesNotMatch(window_hint ?? hint ?? "", FOR_A_TERMINAL_OR_A_MODEL);
  const lines = [`${code}: ${message}`, hint && `hint: ${hint}`, fix && `fix: ${fix.label}`].filter(Boolean);
  const text = lines
    .join("\n")
    .replaceAll(home.path, "HOME")
    .replace(/version [\d.]+ \(api \d+\)/g, "version N (api N)")
    .replace(/(127\.0\.0\.1:|localhost:|[pP]ort |process |pid )\d+/g, "$1N");
  const known = snapshots();
  if (!process.env.PATCHBAY_UPDATE_SNAPSHOTS) return assert.equal(text, known.get(title));

  known.set(title, text);
  // A text begins with its code, so this order keeps the sections of one code together.
  const sortKey = ([name, body]) => body + name;
  const sections = [...known].sort((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1));
  writeFileSync(FILE, sections.map(([name, body]) => `== ${name}\n${body}\n`).join("\n"));
}
