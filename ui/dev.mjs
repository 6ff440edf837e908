// Serves the UI with hot reload, and passes its `/api` requests on to a hub.
// The hub is that of PATCHBAY_HOME if the variable is set, and otherwise a new one in a scratch home.

import { execFileSync, spawn } from "node:child_process";
import console from "node:console";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, URL } from "node:url";
import react from "@vitejs/plugin-react";
import { createServer } from "vite";

const UI_FOLDER = fileURLToPath(new URL(".", import.meta.url));
const PROGRAM_NAME = process.platform === "win32" ? "patchbay.exe" : "patchbay";
const PATCHBAY = process.env.PATCHBAY ?? join(UI_FOLDER, "../target/debug", PROGRAM_NAME);

function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** Starts a hub that ends with this script, and returns the variables with which a command finds that hub. */
async function startScratchHub() {
  const folder = mkdtempSync(join(tmpdir(), "patchbay-dev-"));
  // HOME is the scratch folder too, so that the Clients page cannot link the developer's real clients.
  const env = {
    PATH: process.env.PATH,
    SystemRoot: process.env.SystemRoot,
    HOME: folder,
    USERPROFILE: folder,
    PATCHBAY_HOME: join(folder, "patchbay"),
    PATCHBAY_PORT: "0",
    PATCHBAY_SECRETS: "file",
  };
  const hub = spawn(PATCHBAY, ["serve"], { env, cwd: folder, stdio: ["ignore", "ignore", "inherit"] });
  hub.on("exit", (status) => process.exit(status ?? 1));
  process.on("exit", () => {
    hub.kill();
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => hub.kill());

  while (!existsSync(join(env.PATCHBAY_HOME, "port.json"))) await sleep(50);
  console.log(`Started a hub with PATCHBAY_HOME=${env.PATCHBAY_HOME}`);
  return env;
}

/** Asks the hub for a link that lets one tab in. */
function newHubLink(env) {
  return new URL(execFileSync(PATCHBAY, ["open", "--print"], { env, encoding: "utf8" }).trim());
}

if (!existsSync(PATCHBAY)) {
  fail(`there is no program at ${PATCHBAY}. Run \`cargo build --bin patchbay\`, or give its full path in PATCHBAY.`);
}
const env = process.env.PATCHBAY_HOME ? process.env : await startScratchHub();
const firstLink = newHubLink(env);

const server = await createServer({
  root: UI_FOLDER,
  plugins: [react()],
  clearScreen: false,
  server: {
    host: "127.0.0.1",
    cors: false,
    fs: { allow: [UI_FOLDER, join(UI_FOLDER, "../icons"), join(UI_FOLDER, "../docs")] },
    // The proxy adds no token, and keeps Host and Origin as the browser sent them, so the hub's checks all apply.
    proxy: { "/api/": { target: firstLink.origin, changeOrigin: false, ws: true } },
  },
});
await server.listen();

function printLink(hubLink) {
  console.log(`Open ${server.resolvedUrls.local[0]}${hubLink.hash}`);
  console.log("The link works once, within two minutes. Press l and Enter for another.");
}

printLink(firstLink);
server.bindCLIShortcuts({
  customShortcuts: [{ key: "l", description: "print a new link", action: () => printLink(newHubLink(env)) }],
});
