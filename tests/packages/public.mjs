// A scratch home whose npm and uv reach the registries that this computer uses.

import { execFileSync } from "node:child_process";
import { delimiter, dirname } from "node:path";
import { python, scratchHome } from "../rig/index.mjs";

const NETWORK_VARIABLE = /CERT|CA_BUNDLE|_PROXY$|^(UV|PIP)_.*INDEX/i;
/** An install from a real registry takes longer than the rig's usual limit on a wait. */
export const INSTALL_TIMEOUT_MS = 300_000;

export function homeWithPublicRegistries(t) {
  const home = scratchHome(t);
  for (const [name, value] of Object.entries(process.env)) {
    if (NETWORK_VARIABLE.test(name)) home.env[name] = value;
  }
  home.env.npm_config_registry = execFileSync("npm", ["config", "get", "registry"], { encoding: "utf8" }).trim();
  home.env.PATH += delimiter + dirname(python("runners"));
  return home;
}

/** Runs a command that installs, and gives `{ status, stdout, stderr }`. */
export function slowCli(home, ...args) {
  return home.spawn(args).finished(INSTALL_TIMEOUT_MS);
}

export async function slowOk(home, ...args) {
  const { status, stdout, stderr } = await slowCli(home, ...args);
  if (status !== 0) throw new Error(`\`patchbay ${args.join(" ")}\` ended with ${status}:\n${stdout}${stderr}`);
  return stdout + stderr;
}
