// Published servers from Python's registry, at pinned versions, with the real uv and pipx.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { homeWithPublicRegistries, slowCli, slowOk } from "./public.mjs";
import { installsOf } from "./registry.mjs";

const START_TIMEOUT = { start_timeout_s: 240 };

function libraryOf(environment) {
  return join(environment, "lib", readdirSync(join(environment, "lib"))[0]);
}

test("the sqlite server that a newer SDK has broken is revived by its release date", async (t) => {
  const home = homeWithPublicRegistries(t);
  const args = ["mcp-server-sqlite==2025.4.25", "--db-path", join(home.path, "notes.db")];
  home.save({ db: { command: "uvx", args, ...START_TIMEOUT } });
  const broken = await slowCli(home, "doctor", "db");
  assert.equal(broken.status, 1);
  assert.match(broken.stdout, /has no attribute[^]*lock db --as-of release/);
  const archive = join(home.path, ".cache/uv/archive-v0");
  const environment = readdirSync(archive).find((name) => existsSync(join(archive, name, "pyvenv.cfg")));
  writeFileSync(join(libraryOf(join(archive, environment)), "data.json"), "mine");

  assert.match(await slowOk(home, "lock", "db", "--as-of", "release"), /came along: 1 file/);
  assert.match(
    readFileSync(join(installsOf(home), "1/requirements.txt"), "utf8"),
    /^mcp==1\.6\.0 \\\n +--hash=sha256:/m,
  );
  assert.match(await home.ok("call", "db", "read_query", "query=SELECT 6 * 7 AS answer"), /42/);

  await t.test("it is made again, with its data and no network, when its Python is gone", async () => {
    rmSync(join(installsOf(home), "1/venv/bin/python"));
    const offline = { env: { UV_OFFLINE: "1" } };
    assert.match(await home.ok("call", "db", "read_query", "query=SELECT 6 * 7 AS answer", offline), /42/);
    assert.equal(readFileSync(join(libraryOf(join(installsOf(home), "2/venv")), "data.json"), "utf8"), "mine");
  });

  await t.test("it runs from a home that has moved", async () => {
    home.env.PATCHBAY_HOME = join(home.path, "moved home");
    renameSync(home.state, home.env.PATCHBAY_HOME);
    await home.ok("call", "db", "list_tables", { env: { UV_OFFLINE: "1", UV_NO_CACHE: "1" } });
  });
});

test("a server that pipx runs is locked by a date, and updated", async (t) => {
  const home = homeWithPublicRegistries(t);
  const args = ["run", "--spec", "mcp-server-time==2025.9.25", "mcp-server-time", "--local-timezone=UTC"];
  home.save({ time: { command: "pipx", args, ...START_TIMEOUT } });
  await slowOk(home, "lock", "time", "--as-of", "2025-09-27");
  assert.notEqual(JSON.parse((await slowCli(home, "outdated", "--json")).stdout).servers[0].latest, "2025.9.25");

  const shown = await slowOk(home, "update", "time", "--to", "2026.10.10", "--yes");
  assert.match(shown, /mcp-server-time 2025\.9\.25 → 2026\.10\.10[^]* mcp +1\.15\.0 → /);
  assert.match(await home.ok("call", "time", "get_current_time", "timezone=UTC"), /datetime/);
});
