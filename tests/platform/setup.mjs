// Programs installed as a user's are, and a client on the official SDK.

import { copyFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { IS_WINDOWS, PATCHBAY } from "../rig/index.mjs";

/** A folder's name with what a shell would stumble over. */
export const AWKWARD_FOLDER = "Program Files (x86)/Zoë's tools";

/** Copies `patchbay` into the home, and gives the copy's path. */
export function installPatchbay(home) {
  const program = join(home.folder(AWKWARD_FOLDER), basename(PATCHBAY));
  copyFileSync(PATCHBAY, program);
  return program;
}

/** Writes a script that runs `server` with the script's own arguments, as npm does: on Windows, a `.cmd` file. */
export function installLauncher(home, name, { entry }, folder = AWKWARD_FOLDER) {
  const line = [entry.command, ...entry.args].map((word) => `"${word}"`).join(" ");
  const script = `#!/bin/sh\nexec ${line} "$@"\n`;
  // npm writes the shell script on Windows too, where it must not be taken for the program.
  const path = home.write(`${folder}/${name}`, script, { mode: 0o755 });
  return IS_WINDOWS ? home.write(`${folder}/${name}.cmd`, `@${line} %*\r\n`) : path;
}

/** Starts an entry as Claude Desktop does. The SDK passes on a dozen variables at most, and `PATHEXT` is not one. */
export async function sdkClient(home, { command, args, env }) {
  const passedOn = { ...home.env };
  for (const name of ["COMSPEC", "PATHEXT", "TMP", "WINDIR"]) delete passedOn[name];
  const transport = new StdioClientTransport({ command, args, cwd: home.path, env: { ...passedOn, ...env } });
  const client = new Client({ name: "sdk-test", version: "1.0.0" });
  home.onClose(() => client.close());
  await client.connect(transport);
  return client;
}
