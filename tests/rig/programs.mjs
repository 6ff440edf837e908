// Where the programs under test and the servers are.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { IS_WINDOWS } from "./system.mjs";

export const TESTS = fileURLToPath(new URL("..", import.meta.url));
const PROGRAM_NAME = IS_WINDOWS ? "patchbay.exe" : "patchbay";
export const PATCHBAY = resolve(process.env.PATCHBAY ?? join(TESTS, "../target/debug", PROGRAM_NAME));

warnIfStale(PATCHBAY);

function isNewer(path, otherPath) {
  return statSync(path).mtimeMs > statSync(otherPath).mtimeMs;
}

/** Warns if a program that Cargo builds is missing, or older than one of its sources. */
export function warnIfStale(program) {
  const hint = "`cargo build --workspace` builds it";
  if (!existsSync(program)) {
    console.warn(`warning: ${program} does not exist; ${hint}`);
    return;
  }
  const changed = sourcesOf(program).find((source) => existsSync(source) && isNewer(source, program));
  if (changed) console.warn(`warning: ${program} is older than ${changed}; ${hint}`);
}

/** Cargo lists a program's sources beside it, as a rule for `make`. A program that was copied has no such list. */
function sourcesOf(program) {
  const ruleFile = `${program}.d`;
  if (!existsSync(ruleFile)) return [];
  const rule = readFileSync(ruleFile, "utf8").trim();
  const [, ...sources] = rule.split(/(?<!\\) /);
  return sources.map((source) => source.replaceAll("\\ ", " "));
}

/** Compiles one Rust file of tests/ into tests/.cache, unless that is up to date, and gives the program's path. */
export function compileRust(file) {
  const source = join(TESTS, file);
  const program = join(TESTS, ".cache", dirname(file), basename(file, ".rs"));
  if (existsSync(program) && !isNewer(source, program)) return program;

  // Test files run side by side, and each may find the program missing. So each builds in a folder of its own.
  const draftFolder = join(dirname(program), String(process.pid));
  const draft = join(draftFolder, basename(program));
  mkdirSync(draftFolder, { recursive: true });
  execFileSync("rustc", ["--edition=2024", "-Copt-level=2", "-Cstrip=symbols", "-Dwarnings", "-o", draft, source]);
  renameSync(draft, program);
  rmSync(draftFolder, { recursive: true });
  return program;
}

/** The interpreter of a Python environment that tests/setup makes, such as `sdk1` or `sdk2`. */
export function python(environment) {
  return join(TESTS, ".cache", environment, "bin/python");
}

function nodeEntry(script, ...args) {
  return { command: process.execPath, args: [join(TESTS, script), ...args] };
}

function referenceServer(name, ...args) {
  return nodeEntry(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
}

/** Entries for published servers. */
export const real = {
  everything: () => referenceServer("everything", "stdio"),
  filesystem: (...folders) => referenceServer("filesystem", ...folders),
  memory: (file) => ({ ...referenceServer("memory"), env: { MEMORY_FILE_PATH: file } }),
  time: () => ({ command: python("sdk1"), args: ["-m", "mcp_server_time", "--local-timezone=UTC"] }),
};

/** An entry for one of the servers in servers/sdk, such as `legacy` or `modern`. */
export function sdkServer(name, ...flags) {
  return nodeEntry(`servers/sdk/${name}.mjs`, ...flags);
}

export function scriptedServer(...flags) {
  return nodeEntry("servers/scripted/main.mjs", ...flags);
}
