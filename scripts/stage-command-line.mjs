// Builds the command line into target/staged, from where `tauri build` bundles it. It takes that command's options.
// It is built apart from the app, so that it gets none of the features that Tauri's crates switch on.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";

const STAGED = "target/staged";
const UNIVERSAL = "universal-apple-darwin";

const { values: options } = parseArgs({
  options: { debug: { type: "boolean", short: "d" }, target: { type: "string", short: "t" } },
  strict: false,
});

/** @type {(program: string, args: string[]) => string} */
const run = (program, args) =>
  execFileSync(program, args, { encoding: "utf8", maxBuffer: 64 << 20, stdio: ["ignore", "pipe", "inherit"] });

/**
 * The name under which Tauri looks for an `externalBin`.
 * @param {string} target
 */
function stagedPath(target) {
  return join(STAGED, `patchbay-${target}${target.includes("windows") ? ".exe" : ""}`);
}

/**
 * Builds for `target`, or else for this computer, and gives the staged program.
 * @param {string} [target]
 */
function stage(target) {
  const build = ["build", "--locked", "-p", "patchbay", "--message-format=json-render-diagnostics"];
  if (!options.debug) build.push("--release");
  if (target) build.push("--target", target);
  /** @type {{ executable?: string }[]} */
  const messages = run("cargo", build)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const staged = stagedPath(target ?? run("rustc", ["--print", "host-tuple"]).trim());
  copyFileSync(messages.findLast(({ executable }) => executable).executable, staged);
  return staged;
}

mkdirSync(STAGED, { recursive: true });
if (options.target === UNIVERSAL) {
  // Tauri wants the program of each processor while it compiles the app for that one, and then the joined program.
  const programs = [stage("aarch64-apple-darwin"), stage("x86_64-apple-darwin")];
  run("lipo", ["-create", "-output", stagedPath(UNIVERSAL), ...programs]);
} else {
  const program = stage(options.target);
  // Only the .deb has completions.
  if (program.includes("linux")) {
    for (const shell of ["bash", "zsh", "fish"]) {
      writeFileSync(join(STAGED, `completions.${shell}`), run(program, ["completions", shell]));
    }
  }
}
