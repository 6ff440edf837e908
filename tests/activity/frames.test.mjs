// Frames: the raw messages between Patchbay and a server, as the Logs tab shows them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { serving } from "../rig/index.mjs";

const SECRET = "sk-marker-0123456789abcdefghij";

test("frames are kept from the start, with secrets masked, and a long one can be read whole", async (t) => {
  const { hub } = await serving(t, { alpha: [{ env: { API_TOKEN: SECRET } }] });
  const frames = (after) => hub.api("get_frames", { name: "alpha", after });
  await hub.text("alpha", "echo", { text: "unwatched" });
  const earlier = await frames(null);
  assert.match(earlier.at(-1).text, /unwatched/);

  const waiting = frames(earlier.at(-1).seq);
  await hub.text("alpha", "echo", { text: SECRET });
  assert.equal((await waiting)[0].sent, true);
  const [request, reply] = await frames(earlier.at(-1).seq);
  assert.deepEqual(JSON.parse(request.text).params.arguments, { text: "••••" });
  assert.deepEqual([reply.sent, JSON.parse(reply.text).result.content[0].text], [false, "••••"]);

  await hub.text("alpha", "echo", { text: SECRET.repeat(1000) });
  const long = await frames(reply.seq);
  assert.deepEqual(
    long.map(({ cut, size }) => cut && size > 30_000),
    [true, true],
  );
  for (const { text } of long) assert.match(text, /"text":"(••••)+$/);
  const whole = await hub.api("get_whole_frame", { name: "alpha", seq: long[0].seq });
  assert.deepEqual([whole.cut, JSON.parse(whole.text).params.arguments.text], [false, "••••".repeat(1000)]);
});

test("large frames push the oldest out, and one that is too large says that it is cut", async (t) => {
  const { hub } = await serving(t, { alpha: [] });
  for (let call = 0; call < 2; call++) await hub.text("alpha", "echo", { text: "x".repeat(1_500_000) });
  const kept = await hub.api("get_frames", { name: "alpha", after: null });
  assert.equal(kept.length, 2);
  const whole = await hub.api("get_whole_frame", { name: "alpha", seq: kept[1].seq });
  assert.deepEqual([whole.cut, whole.text.length], [true, 1_000_000]);
  await assert.rejects(hub.api("get_whole_frame", { name: "alpha", seq: 1 }), { code: "not_found" });
});

test("of a server whose arguments are not recorded, frames are kept only once they are asked for", async (t) => {
  const { hub } = await serving(t, { alpha: [{ record: "metadata" }] });
  const frames = () => hub.api("get_frames", { name: "alpha", after: null });
  await hub.text("alpha", "echo", { text: "unwatched" });
  assert.deepEqual(await frames(), []);
  await hub.text("alpha", "echo", { text: "watched" });
  assert.match((await frames()).at(-1).text, /"watched"/);
});

test("a line of the log that is cut says so", async (t) => {
  const { hub } = await serving(t, { alpha: [] });
  await hub.text("alpha", "stderr", { text: "x".repeat(5000) });
  await hub.untilLogged("alpha", /xxx…/);
});

test("frames hide what Activity hides, and go when Activity is cleared", async (t) => {
  const { home, hub } = await serving(t, { alpha: [] });
  const frames = async () => JSON.stringify(await hub.api("get_frames", { name: "alpha", after: null }));
  await hub.text("alpha", "reflect", { password: "Tr0ub4dor-horse", text: `visible ghp_${"a1B2".repeat(9)}` });
  assert.match(await frames(), /visible/);
  assert.doesNotMatch(await frames(), /Tr0ub4dor|ghp_a1B2/);
  await home.ok("activity", "--clear");
  assert.equal(await frames(), "[]");
});
