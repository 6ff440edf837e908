// `patchbay activity --export`, and the search and filters that choose its calls.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serving } from "../rig/index.mjs";
import { recorded, rowsOfCsv } from "./recorded.mjs";

const BIG = "12345678901234567890";

/** Calls a tool with arguments that are sent exactly as they are written. */
function callWithText(client, name, argumentsText) {
  const rewrite = (text) => text.replace('"ARGUMENTS"', () => argumentsText);
  return client.request("tools/call", { name, arguments: "ARGUMENTS" }, { rewrite });
}

test("a search finds escaped letters, a tool's merged name and words in any order", async (t) => {
  const { home, hub } = await serving(t, { alpha: [], beta: [] });
  const client = await hub.client({ name: "cursor" });
  await callWithText(client, "alpha__fail", String.raw`{"to": "Frau M\u00fcller"}`);
  await client.call("beta__echo", { text: "the yearly report" });
  await client.call("alpha__echo", { text: "a report" });

  const found = async (text) => (await recorded(home, "--search", text)).map(({ id }) => id);
  assert.deepEqual(await found("Müller"), [1]);
  assert.deepEqual(await found("MÜLLER cursor"), [1]);
  assert.deepEqual(await found("alpha__echo"), [3]);
  assert.deepEqual(await found("report yearly"), [2]);
  assert.deepEqual(await found('"report yearly"'), []);
  assert.deepEqual(
    await recorded(home, "--search", "report", "--limit", "1"),
    await recorded(home, "--search", "a report alpha"),
  );
});

test("an export has the calls that match, with numbers and text unaltered and secrets masked", async (t) => {
  const { home, hub } = await serving(t, { alpha: ["--extra-tools==1+1"], beta: [] });
  const client = await hub.client({ path: "/mcp/alpha" });
  const written = `{"id": ${BIG},\n"price": 1.10, "note": "a, \\"b\\"\\nü", "password": "hunter2"}`;
  const masked = written.replace("hunter2", "••••");
  await callWithText(client, "echo", written);
  await client.call("=1+1");
  await client.call("echo", { text: "learnt-only-later" });
  await hub.text("beta", "echo");
  await hub.api("set_secrets", { values: { late: "learnt-only-later" } });

  const lines = (await home.ok("activity", "--export", "jsonl", "--server", "alpha")).split("\n");
  assert.deepEqual(
    lines.map((line) => line && JSON.parse(line).id),
    [1, 2, 3, ""],
  );
  assert.ok(lines[0].includes(`"arguments":${masked.replace("\n", " ")}`), lines[0]);
  assert.deepEqual(JSON.parse(lines[2]).arguments, { text: "••••" });

  const csv = await home.ok("activity", "--export", "csv", "--server", "alpha");
  assert.ok(csv.startsWith("\ufeffid,time,"));
  assert.doesNotMatch(csv, /hunter2|learnt-only-later/);
  const rows = rowsOfCsv(csv);
  assert.deepEqual(
    rows.map(({ tool }) => tool),
    ["echo", "'=1+1", "echo"],
  );
  assert.equal(rows[0].arguments, masked);
  assert.equal(Date.parse(rows[0].time), JSON.parse(lines[0]).ts);

  const last = rowsOfCsv(await home.ok("activity", "--export", "csv", "--limit", "1"));
  assert.deepEqual(
    last.map(({ server }) => server),
    ["beta"],
  );
  assert.equal(await home.ok("activity", "--export", "jsonl", "--client", "nobody"), "");
});

test("an export of many pages has one header and each call once, and says where a cell is cut", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  const client = await hub.client();
  const CALLS = 60;
  for (let call = 0; call < CALLS; call++) await client.call("alpha__echo", { text: "x".repeat(50_000) });

  const rows = rowsOfCsv(await home.ok("activity", "--export", "csv"));
  assert.deepEqual(
    rows.map(({ id }) => Number(id)),
    Array.from({ length: CALLS }, (_, index) => index + 1),
  );
  assert.deepEqual([rows[0].arguments.length, rows[0].arguments_cut], [32_000, "true"]);
  const [first] = (await home.ok("activity", "--export", "jsonl")).split("\n");
  assert.equal(JSON.parse(first).arguments.text.length, 50_000);
});
