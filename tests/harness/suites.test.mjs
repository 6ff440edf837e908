// Suites: the files of test cases that `patchbay test` runs, drafts and filters.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { faulty, QUICK, report, stdio } from "./running.mjs";

const echo = (text, expect, more) => ({ tool: "echo", arguments: { text }, expect, ...more });
const statuses = (results) => results.map(({ status }) => status);

/** Writes the suite, and gives the `args` with which `patchbay test` runs it against a scripted server. */
function withSuite(t, suite, ...flags) {
  const home = scratchHome(t);
  const server = home.scripted("alpha", ...flags);
  const args = [...stdio(server), ...QUICK, "--config", home.write("suite.yaml", suite)];
  return { home, server, args };
}

test("each kind of expectation passes when it holds, and fails when it does not", async (t) => {
  const data = '{"items":[{"id":7}],"odd key":null}';
  // Each row has a function that makes a case from an expectation, an expectation that holds, and one that does not.
  const rows = [
    [(expect) => echo("hello there", expect), { contains: ["hello", "there"] }, { contains: ["hello", "where"] }],
    [(expect) => echo("hello", expect), { equals: "hello" }, { equals: "hell" }],
    [(expect) => echo(data, expect), { equals: { "odd key": null, items: [{ id: 7 }] } }, { equals: { items: [] } }],
    [(expect) => echo("hello", expect), { matches: "^h.*o$" }, { matches: "^ello" }],
    [(expect) => echo(data, expect), { json: { "items[0].id": 7, "/items/0/id": 7 } }, { json: { "items.0.id": "7" } }],
    [(expect) => echo(data, expect), { json: { '$["odd key"]': null } }, { json: { absent: null } }],
    [(expect) => echo("hi", expect), { json: { "content[-1].type": "text" } }, { json: { "content[1].type": "text" } }],
    [(expect) => echo(data, expect), { schema: { required: ["items"] } }, { schema: { required: ["other"] } }],
    [(expect) => ({ tool: "fail", expect }), { error: true }, { contains: "failed" }],
    [(expect) => ({ tool: "fail", expect }), { error: "it failed" }, { error: "melted" }],
    [(expect) => ({ tool: "refuse", expect }), { error: -32050 }, { error: -32602 }],
    [(expect) => echo("hi", expect), { error: false }, { error: true }],
    [(expect) => echo("hi", expect), { max_ms: 600_000 }, { max_ms: 0 }],
  ];
  const { home, args } = withSuite(t, { tools: rows.flatMap(([make, holds, fails]) => [make(holds), make(fails)]) });
  const { status, cases } = await report(home, ...args);
  assert.deepEqual(
    statuses(cases),
    rows.flatMap(() => ["passed", "failed"]),
  );
  assert.equal(status, 1);
});

test("variables come from the environment and from earlier results, with their types", async (t) => {
  const { home, server, args } = withSuite(t, {
    tools: [
      echo('{"id":7,"name":"a.b"}', {}, { save: { id: "id", name: "name" } }),
      { tool: "reflect", arguments: { count: "${id}", text: "${WHO} ${ABSENT:-and} #${id} $${id}" } },
      echo("aXb", { matches: "^${name}$" }),
      { tool: "fail", save: { lost: "id" } },
      echo("${lost}"),
    ],
    resources: [{ uri: "page://${id}", expect: { equals: "page://7 of alpha" } }],
  });
  const { cases } = await report(home, ...args, { env: { WHO: "me" } });
  assert.deepEqual(statuses(cases), ["passed", "passed", "failed", "failed", "skipped", "passed"]);
  assert.deepEqual(server.calls("reflect")[0].params.arguments, { count: 7, text: "me and #7 ${id}" });
  assert.match(cases[4].message, /`lost`.*tools\[3\]/);

  const starts = server.starts.length;
  const unset = await home.cli("test", ...args);
  assert.deepEqual([unset.status, server.starts.length], [2, starts]);
  assert.match(unset.stderr, /tools\[1\] uses `\$\{WHO\}`/);
});

test("a structured result is held to the tool's outputSchema", async (t) => {
  const home = scratchHome(t);
  const suite = home.write("suite.json", { tools: [{ tool: "add", arguments: { a: 1, b: 2 } }] });
  const run = async (...fault) =>
    (await report(home, ...stdio(faulty(...fault)), "--config", suite, ...QUICK)).cases[0];
  assert.equal((await run()).status, "passed");
  assert.match((await run("sum-as-text")).message, /outputSchema.*\/sum/);
  assert.match((await run("unstructured")).message, /no `structuredContent`/);
});

test("the server's info is compared with what the suite expects", async (t) => {
  const { home, args } = withSuite(t, {
    server: { name: "alpha", version: "2.0.0", capabilities: ["tools", "tasks"] },
  });
  const { failed, of } = await report(home, ...args);
  assert.deepEqual(failed, ["server"]);
  assert.equal(of("server").message, 'its version is "1.0.0", not "2.0.0"');
  assert.deepEqual(of("server").details, ["it does not declare `tasks`"]);
});

test("a crash or a hang fails its own case, even one that expects an error, and the suite goes on", async (t) => {
  const tools = [
    { tool: "crash", expect: { error: true } },
    { tool: "count", arguments: { steps: 100_000, every_ms: 20 }, timeout_s: 0.5, expect: { error: true } },
    echo("still here"),
  ];
  const { home, args } = withSuite(t, { tools });
  const { failed, cases } = await report(home, ...args);
  assert.deepEqual(failed, ["tools[0]", "tools[1]"]);
  assert.deepEqual([cases[0].stderr, cases[1].code], [["the flux capacitor melted"], "timeout"]);
  assert.equal(cases[2].status, "passed");
});

test("filters choose what runs, and one that matches nothing is an error", async (t) => {
  const suite = { tools: [echo("hi"), { tool: "whoami" }], resources: [{ uri: "note://today" }] };
  const { home, server, args } = withSuite(t, { ...suite, prompts: [{ prompt: "greet" }] });
  const ran = async (...filters) => (await report(home, ...args, ...filters)).results.slice(2).map(({ id }) => id);
  assert.deepEqual(await ran("--test-tool", "whoami"), ["tools.list", "tools[1]"]);
  assert.equal(server.calls("echo").length, 0);
  assert.deepEqual(await ran("--test-resource", "note://today"), ["resources[0]"]);
  assert.deepEqual(await ran("--resources-test"), ["resources.list", "resources.names", "resources[0]"]);
  const tools = await ran("--tools-test");
  assert.ok(tools.every((id) => id.startsWith("tools")) && tools.includes("tools.names") && tools.includes("tools[0]"));

  for (const filter of ["--test-tool", "--test-resource"]) {
    const { status, stderr } = await home.cli("test", ...args, filter, "ecoh");
    assert.equal(status, 2);
    assert.match(stderr, /`ecoh`/);
  }
  const bare = stdio(home.scripted("bare", "--tools-only"));
  assert.equal((await home.cli("test", ...bare, "--resources-test")).status, 2);
  assert.equal((await home.cli("test", ...bare, "--resources-test", "--tools-test")).status, 0);
});

test("a --test-tool that would call nothing is an error, and --args mends it", async (t) => {
  const home = scratchHome(t);
  home.save({ it: faulty() });
  const skipped = { tool: "add", skip: true, save: { sum: "sum" } };
  home.write("state/suites/it/main.yaml", { tools: [skipped, { tool: "add", arguments: { a: "${sum}", b: 1 } }] });
  for (const target of [stdio(faulty()), ["--server", "it"]]) {
    const { status, stderr } = await home.cli("test", ...target, "--test-tool", "add");
    assert.deepEqual([status, stderr.includes("--args")], [2, true], stderr);
    const { cases } = await report(home, ...target, "--test-tool", "add", "--args", '{"a":1,"b":2}');
    assert.deepEqual(statuses(cases), ["passed"]);
  }
});

test("--all tests the other servers when a suite is unreadable, and then ends with 2", async (t) => {
  const home = scratchHome(t);
  home.save({ first: faulty(), second: faulty() });
  home.write("state/suites/first/main.yaml", "tools: [{tool: add, bogus: 1}]");
  const { status, stdout } = await home.cli("test", "--all", "--json", "--tools-test");
  assert.deepEqual([status, JSON.parse(stdout).servers.map(({ totals }) => totals.failed)], [2, [1, 0]]);
});

test("with no suite, --test-tool calls that tool and no other", async (t) => {
  const home = scratchHome(t);
  const server = home.scripted("alpha");
  assert.equal((await report(home, ...stdio(server), "--test-tool", "echo", "--args", '{"text":"${x}"}')).status, 0);
  assert.deepEqual(
    server.received("tools/call").map(({ params }) => params),
    [{ name: "echo", arguments: { text: "${x}" } }],
  );
  assert.equal((await report(home, ...stdio(server), "--test-tool", "fail")).status, 1);
  assert.equal((await home.cli("test", ...stdio(server), "--test-tool", "ecoh")).status, 2);
  assert.equal((await report(home, ...stdio(server), "--test-resource", "note://never")).status, 1);
});

test("a suite that is empty, misspelt or absent is an error, and starts nothing", async (t) => {
  for (const [suite, words] of [
    ["tools: []", /the suite is empty/],
    [
      "tools:\n  - tool: echo\n    expect: {contain: hi}",
      /line 3: tools\[0\]\.expect\.contain: there is no key `contain`/,
    ],
  ]) {
    const { home, server, args } = withSuite(t, suite);
    const { status, stdout, stderr } = await home.cli("test", ...args);
    assert.deepEqual([status, stdout, server.starts], [2, "", []]);
    assert.match(stderr, words);
    assert.equal((await home.cli("test", ...stdio(server), "--config", "absent.yaml")).status, 2);
  }
});

test("--update saves the tool definitions, and a later change fails with a difference", async (t) => {
  const home = scratchHome(t);
  const args = [...stdio(faulty()), ...QUICK, "--config", home.write("ci/suite.yaml", "tools: [{tool: hello}]")];
  await home.ok("test", ...args, "--update");
  const record = () => readFileSync(join(home.path, "ci/suite.tools.json"), "utf8");
  const before = record();
  assert.equal((await report(home, ...args)).of("definitions").status, "passed");

  const changed = { env: { ABOUT: "Subtracts." } };
  const { failed, of } = await report(home, ...args, changed);
  assert.deepEqual([failed, record()], [["definitions"], before]);
  assert.match(of("definitions").difference, /^- +"description": "Adds.",\n\+ +"description": "Subtracts.",$/m);
  await home.ok("test", ...args, "--update", changed);
  assert.equal((await report(home, ...args, changed)).status, 0);

  const newer = '{"version": 2}';
  home.write("ci/suite.tools.json", newer);
  assert.deepEqual([(await home.cli("test", ...args, "--update")).status, record()], [2, newer]);
});

test("--init drafts a suite that passes, calls nothing, and overwrites nothing", async (t) => {
  const home = scratchHome(t);
  const draft = await home.ok("test", "--init", ...stdio(faulty()));
  assert.match(draft, /- tool: add\n {4}arguments: \{a: 1, b: 2\}\n.*\n {4}skip: /);
  for (const name of ["suite.yaml", "suite.json"]) {
    await home.ok("test", "--init", ...stdio(faulty()), "--config", name);
    const { status, cases } = await report(home, ...stdio(faulty()), ...QUICK, "--config", name);
    assert.deepEqual([status, statuses(cases)], [0, ["skipped", "passed"]]);
  }
  const server = home.scripted("alpha");
  assert.equal((await home.cli("test", "--init", ...stdio(server), "--config", "suite.yaml")).status, 2);
  assert.equal(readFileSync(join(home.path, "suite.yaml"), "utf8"), draft);

  await home.ok("test", "--init", ...stdio(server), "--config", "other.yaml");
  await home.ok("test", ...stdio(server), "--tools-test", "--config", "other.yaml");
  assert.deepEqual(server.received("tools/call"), []);
});

test("a case with a misspelt tool, prompt or argument fails whatever it expects, unless it says `unlisted`", async (t) => {
  const expect = { error: true };
  const { home, server, args } = withSuite(t, {
    tools: [
      { tool: "fial", expect },
      { tool: "echo", arguments: { txet: "typo" }, expect },
      { tool: "echo", arguments: { txet: "typo" } },
      { tool: "fial", unlisted: true, expect },
      { tool: "echo", arguments: { txet: "meant" }, unlisted: true },
    ],
    prompts: [{ prompt: "absent", expect }],
  });
  const { cases } = await report(home, ...args);
  assert.deepEqual(statuses(cases), ["failed", "failed", "failed", "passed", "passed", "failed"]);
  assert.match(cases[0].message, /has no tool `fial`/);
  assert.match(cases[1].message, /has no argument `txet`; it takes text/);
  assert.match(cases[5].message, /has no prompt `absent`/);
  assert.doesNotMatch(JSON.stringify(server.journal()), /typo/);
});
