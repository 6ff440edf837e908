// The command line's help is in the glossary's words for users. `assertSnapshot` asks the same of each diagnosis.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { WORDS_OF_THE_CODE } from "../rig/words.mjs";

/** The subcommands that a page of help lists. */
function commandsIn(help) {
  const [, list = ""] = /^Commands:\n([^]*?)\n\n/m.exec(help) ?? [];
  return [...list.matchAll(/^ {2}([a-z-]+)/gm)].map(([, name]) => name).filter((name) => name !== "help");
}

test("no page of --help has a word that only the code uses", async (t) => {
  const home = scratchHome(t);
  const commands = [[]];
  for (const command of commands) {
    const help = await home.ok(...command, "--help");
    assert.doesNotMatch(help.replaceAll("--hub", ""), WORDS_OF_THE_CODE, `patchbay ${command.join(" ")} --help`);
    commands.push(...commandsIn(help).map((name) => [...command, name]));
  }
  assert.ok(commands.length > 30, "the subcommands were not found");
});
