// The record of calls: what goes into it, what is masked or cut, and what happens when it cannot be written.

import assert from "node:assert/strict";
import { existsSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ERAS, FORM, PATCHBAY, scratchHome, serving, until } from "../rig/index.mjs";
import { bytesOnDisk, entriesOf, recorded } from "./recorded.mjs";

const SECRET = "sk-marker-0123456789abcdefghij";

test("calls from a client, the window and the command line are recorded in order", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] }, { settings: { ping_tool: true } });
  const client = await hub.client({ name: "cursor" });
  await client.text("alpha__echo", { text: "one" });
  await hub.text("alpha", "echo", { text: "two" });
  await home.ok("call", "alpha", "echo", "text=three");
  await client.call("patchbay_ping");

  const calls = await recorded(home);
  assert.deepEqual(
    calls.map(({ client, by_user, server, tool, arguments: given, ok }) => [client, by_user, server, tool, given, ok]),
    [
      ["cursor", false, "alpha", "echo", { text: "one" }, true],
      ["window", true, "alpha", "echo", { text: "two" }, true],
      ["cli", true, "alpha", "echo", { text: "three" }, true],
      ["cursor", false, "patchbay", "patchbay_ping", {}, true],
    ],
  );
  assert.deepEqual(calls[0].result, { content: [{ type: "text", text: "one" }] });
  assert.equal(calls[0].result_size, JSON.stringify(calls[0].result).length);
  assert.ok(calls[0].duration_ms > 0);
  assert.deepEqual(await recorded(home, "--limit", "2"), calls.slice(2));
  assert.deepEqual(await recorded(home, "--limit", "0"), []);
  assert.match(await home.ok("activity"), /^ID .*\n1 .* cursor +alpha +echo +ok .*\{"text":"one"\}\n/);
  if (process.platform !== "win32") assert.equal(statSync(join(home.state, "activity.db")).mode & 0o777, 0o600);
});

test("every way in which a call ends has its outcome, and the record can be filtered by each", async (t) => {
  const { home, hub, alpha } = await serving(t, { alpha: [{ disabled_tools: ["whoami"] }] });
  const client = await hub.client({ path: "/mcp/alpha" });
  await client.call("echo", { text: '100% "Sure"' });
  await client.call("fail");
  await assert.rejects(client.call("refuse"), { code: -32050 });
  await assert.rejects(client.call("whoami"), /switched off/);
  const waiting = client.beginCall("wait");
  await alpha.untilCalled("wait");
  await waiting.cancel();
  await alpha.untilCancelled();
  await client.call("crash");

  const outcomes = {
    echo: "ok",
    fail: "error",
    refuse: "rejected",
    whoami: "refused",
    wait: "cancelled",
    crash: "failed",
  };
  const tools = async (...args) => (await recorded(home, ...args)).map(({ tool }) => tool);
  assert.deepEqual(await tools(), Object.keys(outcomes));
  for (const [tool, outcome] of Object.entries(outcomes)) assert.deepEqual(await tools("--outcome", outcome), [tool]);
  assert.deepEqual(await tools("--failed"), Object.keys(outcomes).slice(1));
  assert.equal((await recorded(home, "--tool", "crash"))[0].result.code, "exited");
  assert.deepEqual(await tools("--search", '0% "sure'), ["echo"]);
  assert.deepEqual(await tools("--search", "flux capacitor"), ["crash"]);
  assert.deepEqual(await tools("--search", "1_0"), []);
  assert.deepEqual(await tools("--client", "nobody"), []);

  const { total, steps } = await hub.api("get_statistics", { name: "alpha", span_ms: 3_600_000 });
  assert.deepEqual([total.calls, total.errors], [6, 3]);
  assert.ok(total.p50_ms <= total.p95_ms);
  assert.equal(
    steps.reduce((sum, { calls }) => sum + calls, 0),
    6,
  );
});

for (const clientEra of ERAS) {
  for (const serverEra of ERAS) {
    test(`a ${clientEra} client's call of a ${serverEra} server is approved and recorded once, however many questions it asks`, async (t) => {
      const { home, hub } = await serving(t, { alpha: [`--era=${serverEra}`, { ask_tools: ["ask"] }] });
      const events = await hub.events();
      const client = await hub.client({ era: clientEra });
      const answer = client.json("alpha__ask", { ...FORM, rounds: 3 });
      const { approval } = await events.next(({ type }) => type === "approval");
      await hub.api("decide", { id: approval.id, decision: "once" });

      assert.equal((await answer).result.action, "accept");
      assert.equal(client.asked.length, 3);
      await home.ok("quit");
      assert.deepEqual(
        (await recorded(home)).map(({ tool, outcome }) => [tool, outcome]),
        [["ask", "ok"]],
      );
    });
  }
}

test("commands that run with no hub are recorded, many at once, and `--config` leaves nothing", async (t) => {
  const home = scratchHome(t);
  const alpha = home.scripted("alpha");
  await home.ok("call", "alpha", "echo", "--config", home.config({ alpha }));
  assert.deepEqual(await recorded(home), []);
  assert.equal(existsSync(join(home.state, "activity.db")), false);

  home.save({ alpha });
  const texts = ["a", "b", "c", "d"];
  await Promise.all(texts.map((text) => home.ok("call", "alpha", "echo", `text=${text}`)));
  assert.deepEqual((await recorded(home)).map((call) => call.arguments.text).sort(), texts);
});

test("what has been written survives a kill of the hub", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  const events = await hub.events();
  await hub.text("alpha", "echo", { text: "kept" });
  await events.next(({ type }) => type === "activity");
  await hub.end();

  assert.deepEqual(
    (await recorded(home)).map((call) => call.arguments),
    [{ text: "kept" }],
  );
});

test("`activity -f` prints the past, then each new call once", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  await hub.text("alpha", "echo", { text: "before" });
  const follower = home.spawn(["activity", "-f", "--json"]);
  await follower.printed(/before/);
  for (const text of ["during", "after"]) await hub.text("alpha", "echo", { text });
  await follower.printed(/after.*\n/);
  assert.deepEqual(
    follower.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
    [1, 2, 3],
  );
});

test("the record masks secrets and cuts long bodies, while the client gets them whole", async (t) => {
  const { home, hub } = await serving(t, { alpha: [{ env: { API_TOKEN: SECRET } }] });
  const client = await hub.client();
  // Each é has two bytes, so the secret lies across the 64 kB at which the record cuts.
  const long = "é".repeat(31_990) + SECRET + "x".repeat(5000);
  for (const text of [`key ${SECRET}`, long]) assert.equal(await client.text("alpha__echo", { text }), text);

  const [short, cut] = await recorded(home);
  assert.deepEqual([short.arguments, short.arguments_masked, short.arguments_cut], [{ text: "key ••••" }, true, false]);
  assert.deepEqual([cut.arguments_cut, cut.result_cut], [true, true]);
  assert.equal(cut.arguments_size, Buffer.byteLength(JSON.stringify({ text: long })));
  assert.match(cut.arguments, /é••••$/);
  assert.equal(bytesOnDisk(home).includes("sk-marker"), false);
});

test("a server can be limited to metadata, and the record cleared by server or whole", async (t) => {
  const { home, hub } = await serving(t, { alpha: [], beta: [], quiet: [{ record: "metadata" }] });
  for (const name of ["alpha", "beta", "quiet"]) await hub.text(name, "echo", { text: `words of ${name}` });
  const [quiet] = await recorded(home, "--server", "quiet");
  assert.deepEqual([quiet.arguments, quiet.result, quiet.ok, quiet.arguments_size], [null, null, true, 25]);
  const isOnDisk = () => ["alpha", "beta", "quiet"].map((name) => bytesOnDisk(home).includes(`words of ${name}`));
  assert.deepEqual(isOnDisk(), [true, true, false]);

  await home.ok("activity", "--clear", "--server", "alpha");
  assert.deepEqual(
    (await recorded(home)).map(({ server }) => server),
    ["beta", "quiet"],
  );
  assert.deepEqual(isOnDisk(), [false, true, false]);

  await home.ok("activity", "--clear");
  assert.deepEqual(isOnDisk(), [false, false, false]);
  await home.ok("quit");
  await home.ok("call", "alpha", "echo");
  assert.deepEqual(
    (await recorded(home)).map(({ id }) => id),
    [4],
    "an id is never used again",
  );
});

test("a limit that makes no sense is refused by name", async (t) => {
  const { hub } = await serving(t, { alpha: [] });
  const change = (value) => hub.api("change_setting", { key: "activity", value });
  await assert.rejects(change({ max_days: 0 }), /activity\.max_days: it must be more than 0/);
  await assert.rejects(change({ days: 3 }), /unknown field `days`/);
  await change({ max_mb: 50 });
  assert.deepEqual(await hub.api("get_retention"), { max_days: 7, max_mb: 50 });
});

test("a damaged database stops no call, is kept aside, and shows as a gap", async (t) => {
  const home = scratchHome(t);
  writeFileSync(join(home.state, "activity.db"), "not a database ".repeat(1000));
  const hub = await home.serve({ alpha: home.scripted("alpha") });
  assert.equal(await hub.text("alpha", "echo", { text: "works" }), "works");

  const { stdout, stderr } = await home.cli("activity", "--json");
  assert.equal(JSON.parse(stdout).tool, "echo");
  assert.match(
    stderr,
    /some calls missing here: the file of recorded calls was damaged, and was moved to .*activity\.damaged\.db/,
  );
  assert.equal(statSync(join(home.state, "activity.damaged.db")).size, 15_000);
});

test(
  "a full disk stops no call, and the calls that were not recorded show as a gap",
  { skip: process.platform !== "linux" },
  async (t) => {
    const home = scratchHome(t);
    home.save({ alpha: await home.scriptedRemote("alpha", "http") });
    // A limit on the size of files stands in for a full disk. The signal for passing that limit would kill the hub.
    home.run("sh", ["-c", 'trap "" XFSZ; exec "$0" serve', PATCHBAY]);
    const hub = await home.hub();
    const limitFiles = (size) => home.run("prlimit", [`--pid=${hub.pid}`, `--fsize=${size}:`]).finished();
    await hub.text("alpha", "echo", { text: "before" });
    await entriesOf(hub);

    assert.equal((await limitFiles(40_000)).status, 0);
    const text = "x".repeat(60_000);
    for (let call = 0; call < 3; call++) assert.equal(await hub.text("alpha", "echo", { text }), text);
    const page = () => hub.api("list_activity", { filter: {}, limit: 1, oldest_first: false, bodies: false });
    assert.match(
      (await until("a problem", async () => (await page()).problem)).message,
      /could not write .*activity\.db/,
    );

    await limitFiles("unlimited");
    await hub.text("alpha", "echo", { text: "after" });
    const entries = await entriesOf(hub);
    assert.deepEqual(
      entries.map((entry) => entry.calls ?? JSON.parse(entry.arguments).text),
      ["before", 3, "after"],
    );
    assert.equal((await page()).problem, null);
  },
);
