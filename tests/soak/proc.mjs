// What /proc says of a process.

import { readdirSync, readFileSync } from "node:fs";
import { isRunning } from "../rig/index.mjs";

function read(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch {
    return "";
  }
}

const status = (pid, key) => Number(new RegExp(`^${key}:\\s*(\\d+)`, "m").exec(read(pid, "status"))?.[1]);
const everyone = () => readdirSync("/proc").map(Number).filter(Boolean);

/** Its heap and stacks, in MiB. */
export const memoryOf = (pid) => status(pid, "RssAnon") / 1024;
export const descriptorsOf = (pid) => readdirSync(`/proc/${pid}/fd`).length;
export const commandOf = (pid) => read(pid, "cmdline").split("\0");

/** The processor time of its living threads, in ms. Unlike the clock, it does not count a wait for a busy core. */
export function workOf(pid) {
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map(
    (task) => parseInt(read(pid, `task/${task}/schedstat`)) || 0,
  );
  return nanoseconds.reduce((sum, one) => sum + one) / 1e6;
}

/** Zombies included. */
export const childrenOf = (parent) => everyone().filter((pid) => status(pid, "PPid") === parent);

/** The living processes that have this scratch home as their `HOME`. */
export const livingIn = (home) =>
  everyone().filter((pid) => read(pid, "environ").split("\0").includes(`HOME=${home.path}`) && isRunning(pid));
