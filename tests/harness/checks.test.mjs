// The built-in checks of `patchbay test`. Each fault of faulty.mjs must be caught by one check and by no other.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { scratchHome, TESTS, untilGone } from "../rig/index.mjs";
import { faulty, faultyUrl, QUICK, read, report, stdio } from "./running.mjs";

/** By check, the faults that it alone must catch, each with words of its message. */
const FAILS = {
  "lifecycle.start": { "exits-at-once": "exit status 3" },
  "handshake.greeting": { mute: "did not finish starting", "strange-revision": "speaks no version" },
  "handshake.server-info": { "no-version": "no `version`" },
  "handshake.capabilities": {
    "hides-prompts": "does not declare `prompts`",
    "promises-prompts": "does not know `prompts/list`",
    "promises-logging": "does not know `logging/setLevel`",
  },
  "tools.list": { "tools-loop": "loop", "tools-endless": "never end", "tools-missing": "no list of `tools`" },
  "tools.names": { "same-tool-twice": "more than once", "space-in-name": "`add up`" },
  "tools.fields": { "hint-as-text": "readOnlyHint" },
  "tools.input-schemas": { "no-input-schema": "is missing", "unknown-type": "float", "dangling-ref": "gone" },
  "tools.output-schemas": { "bad-output-schema": "/required" },
  "resources.list": { "resources-loop": "loop" },
  "resources.names": { "relative-uri": "not a URI" },
  "prompts.list": { "prompts-loop": "loop" },
  "prompts.names": { "same-prompt-twice": "more than once" },
  "errors.unknown-tool": { "any-tool-works": "reported success" },
  "errors.unknown-method": {
    "any-method-works": "gave a result",
    "ignores-unknown-method": "did not answer",
    "dies-on-unknown-method": "exit status 1",
  },
  "errors.recovery": { "deaf-after-error": "did not answer", "exits-after-error": "exit status 1" },
  "protocol.concurrency": {
    "swaps-ids": "another answer",
    "shares-one-id": "",
    "quotes-ids": "which no request had",
    "answers-twice": "answered twice",
    "dies-on-ping": "exit status 1",
  },
  "protocol.revisions": { "breaks-when-old": "2024-11-05: accepted, but" },
  "http.sessions": { "any-session": "never opened", "undying-session": "end it", "space-in-session": "not allowed" },
  "http.origin": { "any-origin": "DNS rebinding" },
  "http.challenge": { "no-metadata": "is not there", "wrong-resource": "not this server" },
  "http.sign-in": { "no-pkce": "PKCE", "any-token": "made-up access token" },
  "lifecycle.exit": { lingers: "still running" },
  "lifecycle.status": { "exits-with-1": "exit status 1" },
  "lifecycle.children": { "leaves-child": "outlived it" },
  "lifecycle.stdout": { banner: "not JSON-RPC" },
};

/** As `FAILS`, for the faults that draw only a warning. */
const WARNS = {
  "handshake.capabilities": { "dies-on-prompts/list": "it stopped when" },
  "tools.portability": { "dot-in-name": "with a dot", "array-without-items": "no `items`" },
  "errors.unknown-method": { "odd-error-code": "-32000" },
  "protocol.revisions": { "dies-on-server/discover": "server/discover" },
  "http.sessions": { "stale-session-400": "only after a 404" },
  "http.challenge": { "wants-key": "no OAuth metadata" },
};

/** A check finds these faults only when its timeout ends, so their tests shorten the timeout. */
const FOUND_BY_TIMEOUT = ["mute", "ignores-unknown-method", "deaf-after-error", "shares-one-id"];
const AUTHORIZATION = ["--header", "Authorization: Bearer open-sesame"];

/** The arguments of `patchbay test` for a server with that fault, on the transport that the check applies to. */
async function target(home, check, fault) {
  return check.startsWith("http.") ? [await faultyUrl(home, fault), ...AUTHORIZATION] : stdio(faulty(fault));
}

describe("a server with one fault", { concurrency: 3 }, () => {
  for (const [table, verb] of [
    [FAILS, "failed"],
    [WARNS, "warned"],
  ]) {
    for (const [check, faults] of Object.entries(table)) {
      for (const [fault, words] of Object.entries(faults)) {
        test(`${fault} is ${verb} by ${check} and no other check`, async (t) => {
          const home = scratchHome(t);
          const limit = FOUND_BY_TIMEOUT.includes(fault) ? ["--timeout", 8] : [];
          const { status, failed, warned, of } = await report(home, ...(await target(home, check, fault)), ...limit);
          assert.deepEqual({ failed, warned }, { failed: [], warned: [], [verb]: [check] });
          assert.ok(of(check).message.includes(words), of(check).message);
          assert.equal(status, verb === "failed" ? 1 : 0);
        });
      }
    }
  }
});

test("with no fault every check passes or says why it does not apply, and each has a fault and docs", async (t) => {
  const home = scratchHome(t);
  const local = await report(home, ...stdio(faulty()));
  const remote = await report(home, await faultyUrl(home, "signs-in"), ...AUTHORIZATION);
  assert.deepEqual([local.status, local.warned, remote.status, remote.warned], [0, [], 0, []]);
  assert.deepEqual(local.skipped, ["http.sessions", "http.origin", "http.challenge", "http.sign-in"]);
  assert.equal(local.of("http.origin").message, "it is not on HTTP");
  assert.deepEqual(remote.skipped, ["lifecycle.exit", "lifecycle.status", "lifecycle.children", "lifecycle.stdout"]);
  assert.equal(local.of("tools.list").message, "2 tools on 2 pages");

  const checks = local.results.map(({ id }) => id);
  assert.deepEqual(checks.toSorted(), Object.keys({ ...FAILS, ...WARNS }).sort());
  const docs = readFileSync(join(TESTS, "../docs/testing.md"), "utf8");
  for (const check of checks) assert.ok(docs.includes(`\`${check}\``), `docs/testing.md lacks ${check}`);
});

test("an unknown tool may be refused with an isError result", async (t) => {
  const { status, of } = await report(scratchHome(t), ...stdio(faulty("tool-error-result")), ...QUICK);
  assert.deepEqual([status, of("errors.unknown-tool").status], [0, "passed"]);
});

test("the table of revisions says what became of each, and --protocol insists on one", async (t) => {
  const home = scratchHome(t);
  const target = stdio(faulty("one-revision"));
  const { status, revisions } = await report(home, ...target);
  assert.equal(status, 0);
  assert.deepEqual(revisions, {
    "2024-11-05": "answered with 2025-06-18",
    "2025-03-26": "answered with 2025-06-18",
    "2025-06-18": "accepted",
    "2025-11-25": "answered with 2025-06-18",
    "2026-07-28": "refused: Method not found",
  });
  assert.deepEqual((await report(home, ...target, "--protocol", "2025-06-18")).failed, []);
  assert.deepEqual((await report(home, ...target, "--protocol", "2025-03-26")).failed, ["handshake.greeting"]);
  assert.deepEqual((await report(home, ...target, "--protocol", "2026-07-28")).failed, ["handshake.greeting"]);
});

test("with no suite, none of a server's tools is called and none of its processes is left", async (t) => {
  const home = scratchHome(t);
  const server = home.scripted("alpha", "--era=both", "--child");
  const { failed, revisions } = await report(home, ...stdio(server));
  assert.deepEqual(failed, ["lifecycle.children"]);
  assert.deepEqual(new Set(Object.values(revisions)), new Set(["accepted"]));
  assert.deepEqual(
    server.received("tools/call").map(({ params }) => params.name),
    ["patchbay_no_such_tool"],
  );
  await untilGone(...server.pids);
});

test("a server that refuses the test for want of a token still has its 401 checked", async (t) => {
  const home = scratchHome(t);
  const { failed, of } = await report(home, await faultyUrl(home, "signs-in"));
  assert.deepEqual([failed, of("lifecycle.start").code], [["lifecycle.start"], "unauthorized"]);
  assert.equal(of("http.challenge").status, "passed");
  assert.match(of("lifecycle.start").hint, /--header.*patchbay add.*--server/);
});

test("an unknown method gets 5 seconds to be refused, and the restart after it does not probe for the revision again", async (t) => {
  const run = await scratchHome(t).cli("test", "--json", "--verbose", ...stdio(faulty("ignores-discovery")), ...QUICK);
  assert.match(read(run).of("errors.unknown-method").message, /in 5s$/);
  const sent = (method) => run.stderr.split(`"method":"${method}"`).length - 1;
  assert.deepEqual([sent("server/discover"), sent("initialize")], [1, 2]);
});

test("a server that is slow to end and cannot run twice at once still has every revision tried", async (t) => {
  const home = scratchHome(t);
  const server = { ...faulty("lingers-with-lock"), env: { LOCK: join(home.path, "lock") } };
  const { failed, warned, of } = await report(home, ...stdio(server));
  assert.deepEqual([failed, warned, of("protocol.revisions").message], [["lifecycle.exit"], [], "it accepts 4 of 5"]);
});

test("a silent start is reported with the time that it was given", async (t) => {
  const { of } = await report(scratchHome(t), ...stdio(faulty("mute")), "--timeout", 1);
  assert.match(of("handshake.greeting").message, /in 4s$/);
});

test("--skip waives a check or a group, but not one that does not exist, nor the start", async (t) => {
  const home = scratchHome(t);
  assert.equal((await report(home, ...stdio(faulty("banner")), "--skip", "lifecycle.stdout,protocol")).status, 0);
  assert.equal((await report(home, ...stdio(faulty("exits-at-once")), "--skip", "lifecycle")).status, 1);
  assert.equal((await home.cli("test", ...stdio(faulty()), "--skip", "lifecycle.stdotu")).status, 2);
});
