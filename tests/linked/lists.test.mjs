// A linked client's first list is the one that the server itself would have given it.

import assert from "node:assert/strict";
import { appendFileSync, existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { ERAS, until } from "../rig/index.mjs";
import { editor, homeWith, LINKED, observant, reportTo } from "./setup.mjs";

/** Longer than the merged route waits for a server that is not linked. */
const SLOW_START_MS = 6000;

/** Uses `alpha` once, and leaves no hub behind. */
async function useOnce(home, era) {
  const client = await editor(home, "shop", { era });
  await reportTo(client);
  await client.close();
  await home.ok("quit");
}

for (const [route, keys, args, name] of [
  ["a linked server's own route", LINKED, ["--server", "alpha"], "report"],
  ["a shared server's own route", { scope: "shared", environment: "login" }, ["--server", "alpha"], "report"],
  ["the merged route", LINKED, [], "alpha__report"],
]) {
  test(`a slow server is in the first list on ${route}`, async (t) => {
    const home = homeWith(t, (home) => ({ ...observant(`--start-after=${home.path}/go`), ...keys }));
    const listing = editor(home, "shop", { args }).then((client) => client.names());
    await pause(SLOW_START_MS);
    home.write("go", "");
    assert.ok((await listing).includes(name));
  });
}

test("a cached list is given without waiting for the server, but only in the same context", async (t) => {
  const home = homeWith(t, (home) => observant(`--start-after=${home.write("go", "")}`));
  await useOnce(home);
  rmSync(join(home.path, "go"));
  assert.deepEqual(await (await editor(home, "shop")).names(), ["report"]);

  const withSampling = editor(home, "shop", { capabilities: { roots: {}, sampling: {} } }).then((client) =>
    client.names(),
  );
  const hub = await home.hub();
  await until("both copies", async () => (await hub.api("list_copies", { name: "alpha" })).length === 2);
  home.write("go", "");
  assert.deepEqual(await withSampling, ["report", "summarise"]);
});

for (const era of ERAS) {
  test(`a cached list is checked against the server, and a ${era} client hears of a change unasked`, async (t) => {
    const home = homeWith(t, (home) => observant(`--more-tools=${home.write("release", "")}`));
    await useOnce(home, era);
    home.write("release", "added");

    const client = await editor(home, "shop", { era });
    assert.equal(client.handshake.capabilities.tools.listChanged, true);
    await client.hear("notifications/tools/list_changed");
    assert.deepEqual(await client.names(), ["report", "added"]);
  });
}

/** An entry for a script in the home, and the function that edits it to offer one more tool. */
function editableServer(home, keys) {
  const { command, args } = observant();
  const words = home.write("words", "");
  const script = home.write("server.mjs", `import ${JSON.stringify(pathToFileURL(args[0]))};\n`);
  home.save({ alpha: { command, args: [script, `--more-tools=${words}`], ...keys } });
  return () => {
    home.write("words", "added");
    appendFileSync(script, "// Edited.\n");
  };
}

for (const [kind, keys] of Object.entries({ linked: LINKED, shared: {} })) {
  test(`a tool that is added to the script of a ${kind} server is in the next client's first list`, async (t) => {
    const home = homeWith(t, () => observant());
    const addTool = editableServer(home, keys);
    await useOnce(home);
    addTool();
    assert.ok((await (await editor(home, "shop")).names()).includes("added"));
  });
}

test("after an edit of its script, a new client gets the new server and an open one keeps the old", async (t) => {
  const home = homeWith(t, () => observant());
  const addTool = editableServer(home, LINKED);
  const open = await editor(home, "shop");
  const { pid } = await reportTo(open);
  addTool();

  assert.deepEqual(await (await editor(home, "shop")).names(), ["report", "added"]);
  assert.equal((await reportTo(open)).pid, pid);
});

test("a server that does not start fails the client's handshake, and the window still shows why", async (t) => {
  const home = homeWith(t, () => ({ command: "no-such-program", ...LINKED }));
  const hub = await home.serve();
  await assert.rejects(editor(home, "shop"), /`no-such-program` was not found/);
  assert.equal((await hub.server("alpha")).problem.code, "command_not_found");
});

test("once a server has failed to start, its cached lists are no longer given", async (t) => {
  const home = homeWith(t, (home) => observant(`--more-tools=${home.write("release", "")}`));
  await useOnce(home);
  rmSync(join(home.path, "release"));
  const hub = await home.serve();
  const first = await editor(home, "shop");
  await hub.untilState("alpha", "failed");
  await first.close();
  await hub.program.kill("SIGTERM");

  await assert.rejects(editor(home, "shop"), /`alpha` exited/);
});

test("a server that the user has stopped gives an error, not an empty list, and its tools once started", async (t) => {
  const home = homeWith(t, () => observant());
  await home.ok("stop", "alpha");
  const client = await editor(home, "shop");
  await assert.rejects(client.names(), /stopped by the user/);

  await home.ok("start", "alpha");
  await client.hear("notifications/tools/list_changed");
  assert.deepEqual(await client.names(), ["report"]);
});

test("the lists of every context go when the server is removed", async (t) => {
  const home = homeWith(t, () => observant());
  await useOnce(home);
  const catalogs = join(home.state, "catalogs");
  assert.equal(readdirSync(catalogs, { recursive: true }).filter((name) => name.endsWith(".json")).length, 2);
  await home.ok("remove", "alpha");
  assert.deepEqual(readdirSync(catalogs), []);
});

test("`doctor` leaves a shared server's lists in the cache", async (t) => {
  const home = homeWith(t, () => ({ ...observant(), scope: "shared", environment: "login" }));
  assert.ok(!existsSync(join(home.state, "catalogs")));
  await home.ok("doctor", "alpha");
  assert.equal((await home.json("status")).servers[0].tools, 2);
});

test("a project's copy does not empty the resources that the window knows of", async (t) => {
  const home = homeWith(t, (home) => ({ ...home.scripted("alpha").entry, ...LINKED }));
  const hub = await home.serve();
  const { resources } = await hub.api("start_server", { name: "alpha" });
  assert.ok(resources > 0);
  await (await editor(home, "shop")).text("echo", { text: "from the project" });
  const after = await hub.server("alpha");
  assert.deepEqual([after.instances, after.resources], [2, resources]);
});
