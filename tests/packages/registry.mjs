// An npm registry on loopback, for the real npm, npx and pnpm. It has `notes-mcp`, which needs `notes-library`.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { scratchHome } from "../rig/index.mjs";

const DAY_MS = 24 * 3600 * 1000;
const SERVER_SOURCE = readFileSync(new URL("notes-server.cjs", import.meta.url), "utf8");

export const NOTES_ENTRY = { command: "npx", args: ["-y", "notes-mcp", "--flag", "two words"] };

export class Registry {
  /** The path of each request so far. */
  requests = [];
  /** While this is set, a download waits, and `onStalled` is called. */
  onStalled = undefined;
  /** If set, a request without this bearer token is refused. */
  token = undefined;
  hasDates = true;
  #packages = new Map();
  #archives = new Map();
  #server = createServer((request, response) => this.#answer(request, response));

  /** Starts a registry with version 1.0.0 of both packages, and makes it that of the home's npm. */
  static async start(home) {
    const registry = new Registry(home);
    await once(registry.#server.listen(0, "127.0.0.1"), "listening");
    registry.url = `http://127.0.0.1:${registry.#server.address().port}/`;
    home.onClose(() => registry.stop());
    registry.writeSettings(".npmrc");
    registry.library("1.0.0", { daysAgo: 101 });
    registry.notes("1.0.0", { daysAgo: 100 });
    return registry;
  }

  constructor(home) {
    this.home = home;
  }

  writeSettings(file, ...moreLines) {
    const lines = [`registry=${this.url}`, "fetch-retries=0", "audit=false", "update-notifier=false", ...moreLines];
    this.home.write(file, lines.join("\n"));
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  /** Publishes the server. The other options are its `behaviour`. */
  notes(version, { daysAgo = 50, ...behaviour } = {}) {
    const manifest = { bin: "index.js", dependencies: { "notes-library": "*" }, behaviour };
    this.#publish("notes-mcp", version, daysAgo, manifest, { "index.js": SERVER_SOURCE, "settings.json": "{}" });
  }

  /** Publishes the library, which exports its version unless it has other `code`. */
  library(version, { daysAgo = 50, code = `module.exports = "${version}";`, files, ...manifest } = {}) {
    this.#publish("notes-library", version, daysAgo, manifest, { "index.js": code, ...files });
  }

  tagAsLatest(name, version) {
    this.#packages.get(`/${name}`)["dist-tags"].latest = version;
  }

  /** Gives a download other bytes than its hash says. */
  tamperWith(name, version) {
    this.#archives.set(`/${name}/-/${name}-${version}.tgz`, this.#pack({ "package.json": "{}" }));
  }

  #pack(files) {
    const folder = this.home.folder("packing");
    for (const [name, text] of Object.entries(files)) this.home.write(`packing/package/${name}`, text, { mode: 0o755 });
    const archive = execFileSync("tar", ["-czf", "-", "package"], { cwd: folder });
    rmSync(folder, { recursive: true });
    return archive;
  }

  #publish(name, version, daysAgo, fields, files) {
    const manifest = { name, version, ...fields };
    const archive = this.#pack({ "package.json": JSON.stringify(manifest), ...files });
    const path = `${name}/-/${name}-${version}.tgz`;
    this.#archives.set(`/${path}`, archive);
    const dist = {
      tarball: this.url + path,
      integrity: `sha512-${createHash("sha512").update(archive).digest("base64")}`,
    };

    const listing = this.#packages.get(`/${name}`) ?? { name, versions: {}, time: {} };
    listing.versions[version] = { ...manifest, dist, hasInstallScript: "scripts" in fields };
    listing.time[version] = new Date(Date.now() - daysAgo * DAY_MS).toISOString();
    listing["dist-tags"] = { latest: version };
    this.#packages.set(`/${name}`, listing);
  }

  #answer({ url, headers }, response) {
    this.requests.push(url);
    if (this.token && headers.authorization !== `Bearer ${this.token}`) return void response.writeHead(401).end("{}");
    const archive = this.#archives.get(url);
    if (archive && this.onStalled) return void this.onStalled();
    if (archive) return void response.end(archive);
    const listing = this.#packages.get(url);
    response.writeHead(listing ? 200 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ ...listing, time: this.hasDates ? listing?.time : undefined }));
  }
}

/** A home with the registry, and its server saved as `notes`. */
export async function homeWithNotes(t, entry = NOTES_ENTRY) {
  const home = scratchHome(t);
  const registry = await Registry.start(home);
  home.save({ notes: entry });
  return { home, registry };
}

/** The same, with the server locked at 1.0.0. */
export async function homeWithLockedNotes(t, entry) {
  const made = await homeWithNotes(t, entry);
  await made.home.ok("lock", "notes");
  return made;
}

/** Calls one of the server's tools from the command line, and gives what the server says of itself. */
export async function callNotes(home, tool = "about", ...args) {
  return JSON.parse((await home.json("call", "notes", tool, ...args)).content[0].text);
}

export function clearNpmCache(home) {
  rmSync(join(home.path, ".npm"), { recursive: true, force: true });
}

/** The folder of all the installs of the home's only server. */
export function installsOf(home) {
  const root = join(home.state, "installs");
  return join(root, readdirSync(root)[0]);
}

export function installNumbers(home) {
  return readdirSync(installsOf(home)).filter((name) => /^\d+$/.test(name));
}
