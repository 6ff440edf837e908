// The limits of `patchbay test`. A suite, schema or reply that is too large or too deep fails only its own case.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { report, stdio } from "./running.mjs";

// These make a suite's cases, for the scripted server's tools. `more` holds further keys of the case.
const echo = (text, more) => ({ tool: "echo", arguments: { text }, ...more });
const verbatim = (result, more) => ({ tool: "verbatim", arguments: { result }, ...more });
const structured = (json, more) => verbatim(`{"content":[],"structuredContent":${json}}`, more);
const numbers = (count) => `[${"0,".repeat(count - 1)}0]`;
const statuses = (results) => results.map(({ status }) => status);

/** Tests a scripted server that also lists `items`, with a suite of these cases, and gives the report. */
function run(t, cases, items = {}) {
  const home = scratchHome(t);
  const server = home.scripted("alpha", `--extra-items=${home.write("items.json", items)}`);
  return report(home, ...stdio(server), "--tools-test", "--config", home.write("suite.json", { tools: cases }));
}

for (const union of ["anyOf", "oneOf"]) {
  test(`an invalid value deep in a recursive ${union} fails its case, and a valid one passes`, async (t) => {
    const node = { $ref: "#/$defs/node" };
    const kinds = ["and", "or", "not", "group"].map((kind) => ({ properties: { child: node, kind: { const: kind } } }));
    const expect = { schema: { properties: { root: node }, $defs: { node: { [union]: kinds } } } };
    function treeCase(leaf, depth) {
      let root = { kind: leaf };
      for (let level = 0; level < depth; level++) root = { kind: "group", child: root };
      return echo(JSON.stringify({ root }), { expect });
    }

    const { cases } = await run(t, [treeCase("typo", 40), treeCase("typo", 2), treeCase("and", 40)]);
    assert.deepEqual(statuses(cases), ["failed", "failed", "passed"]);
    assert.match(cases[0].message, /does not fit the schema: .* limit of 50000 steps/);
    assert.match(cases[1].message, /does not fit the schema: at \/root: /);
  });
}

test("a verdict that would take hours fails its case at the limit", async (t) => {
  let nested = { properties: { a: true } };
  for (let level = 0; level < 28; level++) nested = { anyOf: [nested], unevaluatedProperties: false };
  const wide = { contains: { anyOf: Array.from({ length: 20_000 }, (_, index) => ({ minimum: index + 1 })) } };

  const reports = await Promise.all([
    run(t, [echo('{"a": 1}', { expect: { schema: nested } })]),
    run(t, [echo(numbers(500_000), { expect: { schema: wide } })]),
  ]);
  for (const { cases } of reports) assert.match(cases[0].message, /cannot be checked: .* limit of 10s/);
});

test("a chain of references is followed at every level of a value, up to its limit", async (t) => {
  function chainOf(links) {
    const $defs = { [`link${links}`]: { type: "array", items: { $ref: "#/$defs/link0" } } };
    for (let link = 0; link < links; link++) {
      $defs[`link${link}`] = { allOf: [{ $ref: `#/$defs/link${link + 1}` }], maxItems: 1 };
    }
    return { expect: { schema: { $ref: "#/$defs/link0", $defs } } };
  }
  const nested = (leaf) => `${"[".repeat(127)}${leaf}${"]".repeat(127)}`;

  const { cases } = await run(t, [
    echo(nested(""), chainOf(63)),
    echo(nested("0"), chainOf(63)),
    echo(nested(""), chainOf(64)),
  ]);
  assert.deepEqual(statuses(cases), ["passed", "failed", "failed"]);
  assert.match(cases[1].message, /0 must be a list/);
  assert.match(cases[2].message, /chained over the limit of 128/);
});

test("the limit holds for a chain by anchors, ids or escaped pointers too", async (t) => {
  // For a definition's name, each gives `[the keywords that label the definition, a reference to it]`.
  const ways = [
    (name) => [{ $anchor: name }, { $ref: `#${name}` }],
    (name) => [{ $dynamicAnchor: name }, { $dynamicRef: `#${name}` }],
    (name) => [{ $id: `${name}.json` }, { $ref: `${name}.json` }],
    (name) => [{ $id: `urn:chain:${name}` }, { $ref: `urn:chain:${name}#` }],
    (name) => [{}, { $ref: `#/%24defs/${name}` }],
  ];
  function chainOf(links, way) {
    const $defs = {};
    for (let link = 0; link <= links; link++) {
      const next = link < links ? { allOf: [way(`link${link + 1}`)[1]] } : { type: "array" };
      $defs[`link${link}`] = { ...way(`link${link}`)[0], ...next };
    }
    return echo("[]", { expect: { schema: { ...way("link0")[1], $defs } } });
  }

  const { cases } = await run(
    t,
    ways.flatMap((way) => [chainOf(63, way), chainOf(2000, way)]),
  );
  assert.deepEqual(
    cases.map(({ status, message }) => (/chained over the limit of 128/.test(message) ? "refused" : status)),
    ways.flatMap(() => ["passed", "refused"]),
  );
});

test("of very many violations the first is reported", async (t) => {
  const { cases } = await run(t, [echo(numbers(100_000), { expect: { schema: { items: { type: "string" } } } })]);
  assert.equal(cases[0].message, "the reply does not fit the schema: at /0: 0 must be text");
});

test("a reply of over a million values is refused with the limit named, and a smaller one is tested", async (t) => {
  const expect = { json: { "[-1]": 0 } };
  const { cases } = await run(t, [
    structured(numbers(1_000_001)),
    echo(numbers(1_000_001), { expect }),
    echo(numbers(1_000_001), { expect: { contains: "0]" } }),
    structured(numbers(990_000), { expect }),
  ]);
  assert.deepEqual(statuses(cases), ["failed", "failed", "passed", "passed"]);
  assert.match(cases[0].message, /over the limit of a million keys and values/);
  assert.match(cases[1].message, /over the limit of a million keys and values/);
});

test("a large reply is judged whole, but its difference in the report is cut short", async (t) => {
  const needles = Array.from({ length: 30 }, (_, index) => `needle ${index}`);
  const { cases } = await run(t, [
    echo("hay", { expect: { contains: needles } }),
    echo(`${"x".repeat(1 << 20)}a`, { expect: { equals: `${"x".repeat(1 << 20)}bc` } }),
    echo(numbers(10_000), { expect: { json: { $: 1 } } }),
  ]);
  assert.deepEqual(statuses(cases), ["failed", "failed", "failed"]);
  assert.equal(cases[0].details.length, 29);
  assert.equal(cases[0].difference.match(/^-needle/gm).length, 20);
  assert.equal(cases[2].message, "`$` is a value of 20001 bytes, not 1");
});

test("structured content that is nested too deeply fails its case, with the limit named", async (t) => {
  const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
  const expect = { schema: { type: "array" } };
  const { cases } = await run(t, [structured(nested(128), { expect }), structured(nested(127), { expect })]);
  assert.deepEqual(statuses(cases), ["failed", "passed"]);
  assert.match(cases[0].message, /nested over the limit of 127 levels/);
});

test("a tool that is nested too deeply is named with the limit, and the others are checked", async (t) => {
  let inputSchema = { type: "integer" };
  for (let level = 0; level < 70; level++) inputSchema = { type: "object", properties: { inner: inputSchema } };
  const { failed, of } = await run(t, [echo("hi")], { tools: [{ name: "deep", inputSchema }] });
  assert.equal(failed.length, 1);
  assert.equal(of(failed[0]).message, "`deep` was not checked: it is nested over the limit of 127 levels");
});

test("a saved text or list that multiplies fails the case that would pass the limit", async (t) => {
  const { cases } = await run(t, [
    echo("x".repeat(100_000), { save: { text: "$" } }),
    echo("${text}".repeat(1000)),
    echo("hi", { expect: { matches: "${text}".repeat(3) } }),
    echo(numbers(10_000), { save: { list: "$" } }),
    { tool: "reflect", arguments: { list: Array(200).fill("${list}") } },
    echo(numbers(400_000), { save: { first: "$", second: "$", third: "$" } }),
  ]);
  assert.deepEqual(
    cases.map(({ message }) => message),
    [
      null,
      "with `text` filled in, the case would be over the limit of 64 MiB",
      "the pattern is over the limit of 256 KiB",
      null,
      "with `list` filled in, the case would be over the limit of a million keys and values",
      "with `third`, the suite's variables would be over the limit of a million keys and values",
    ],
  );
});

test("many cases may share one anchor, but aliases that multiply are refused", async (t) => {
  const home = scratchHome(t);
  const args = [...stdio(home.scripted("alpha")), "--tools-test", "--config"];
  const first = (text) => `tools:\n  - {tool: echo, arguments: &usual {text: ${text}}}\n`;
  const others = "  - {tool: echo, arguments: *usual}\n".repeat(200);

  const { status, cases } = await report(home, ...args, home.write("shared.yaml", first("hi") + others));
  assert.equal(status, 0);
  assert.equal(cases.length, 201);

  const refused = await home.cli("test", ...args, home.write("large.yaml", first("x".repeat(1 << 20)) + others));
  assert.equal(refused.status, 2, refused.stderr);
  assert.match(refused.stderr, /large\.yaml: .*(limit|large|budget)/);
});
