// A server may list a tool, resource or prompt that breaks the specification. The gateway mends that item or leaves it
// out, since a strict client would otherwise refuse the whole list.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { ERAS, scratchHome, serving } from "../rig/index.mjs";
import { assertNoneThrown, LISTS, SDKS, throughPatchbay } from "./sdk-steps.mjs";

const OBJECT = { type: "object" };
const LEFT_OUT = Symbol("left out");
const objectWith = (properties, more) => ({ ...OBJECT, properties, ...more });
const nested = (depth) => (depth ? { inner: nested(depth - 1) } : {});
const chainOfDefinitions = (length) =>
  Object.fromEntries(
    Array.from({ length }, (_, index) => [index, objectWith({ next: { $ref: `#/$defs/${(index + 1) % length}` } })]),
  );
/** The case of a tool whose output schema a client's validator cannot compile. Clients get the tool without it. */
const uncompilable = (property, more) => [{ outputSchema: objectWith({ a: property }, more) }, {}];

/**
 * The cases of each list, by the item's name: `[what the server sends, what clients get]`.
 * Both are members that are laid over the plain item of `PLAIN`, so `{}` means that clients get just the plain item.
 */
const CASES = {
  tools: {
    empty_schema: [{ inputSchema: {} }, {}],
    null_schema: [{ inputSchema: null }, {}],
    no_schema: [{ inputSchema: undefined }, {}],
    misnamed_schema: [
      { inputSchema: undefined, parameters: objectWith({}) },
      { inputSchema: objectWith({}), parameters: objectWith({}) },
    ],
    nullable_schema: [{ inputSchema: { type: ["object", "null"], $schema: 7 } }, {}],
    null_members: [{ inputSchema: objectWith(null, { required: null }) }, {}],
    php_properties: [
      { inputSchema: objectWith([], { required: "a" }) },
      { inputSchema: objectWith({}, { required: ["a"] }) },
    ],
    odd_properties: [
      { inputSchema: objectWith({ a: "string", b: null, c: [] }) },
      { inputSchema: objectWith({ a: { type: "string" }, b: {}, c: {} }) },
    ],
    nulls: [{ title: null, description: null, outputSchema: null, annotations: null, icons: null, _meta: null }, {}],
    quoted_hints: [
      { annotations: { readOnlyHint: "true", destructiveHint: "perhaps", title: 5 } },
      { annotations: { readOnlyHint: true, title: "5" } },
    ],
    odd_icons: [
      { icons: [{ src: "a.png", sizes: "48x48", theme: "sepia" }, { mimeType: "image/png" }] },
      { icons: [{ src: "a.png", sizes: ["48x48"] }] },
    ],
    future_execution: [{ execution: { taskSupport: "streaming" } }, { execution: {} }],
    cut_emoji: [{ description: "😀 \\ud83d \ud83d" }, { description: "😀 \\ud83d \ufffd" }],
    dangling_reference: uncompilable({ $ref: "#/$defs/gone" }),
    remote_reference: uncompilable({ $ref: "https://example.com/schema.json" }),
    ring_of_references: uncompilable({ $ref: "#/$defs/b" }, { $defs: { b: { $ref: "#/$defs/b" } } }),
    python_pattern: uncompilable({ type: "string", pattern: "^(?P<word>\\w+)\\Z" }),
    needless_escape: uncompilable({ type: "string", pattern: "^[a-z]\\_$" }),
    endless_pattern: uncompilable({ type: "string", pattern: "(".repeat(8000) }),
    huge_schema: uncompilable({ description: "x".repeat(2 << 20) }),
    endless_references: uncompilable({ $ref: "#/$defs/0" }, { $defs: chainOfDefinitions(1000) }),
    short_urn: uncompilable({ $id: "urn:a" }),
    unknown_type: uncompilable({ type: "int" }),
    openapi_nullable: uncompilable({ nullable: true }),
    draft_4_bound: uncompilable({ type: "number", minimum: 0, exclusiveMinimum: true }),
    draft_3_required: uncompilable({ type: "string", required: true }),
    empty_enum: uncompilable({ enum: [] }),
    first_with_id: [
      { outputSchema: { ...OBJECT, $id: "urn:x:out" } },
      { outputSchema: { ...OBJECT, $id: "urn:x:out" } },
    ],
    second_with_id: uncompilable({ $id: "urn:x:out", type: "string" }),
    string_schema: [{ inputSchema: { type: "string" } }, LEFT_OUT],
    text_for_schema: [{ inputSchema: "anything" }, LEFT_OUT],
    listed_properties: [{ inputSchema: objectWith(["a", "b"]) }, LEFT_OUT],
    too_deep: [{ _meta: nested(300) }, LEFT_OUT],
  },
  resources: {
    nameless: [{ name: undefined }, { name: "note://nameless" }],
    nulls: [{ description: null, mimeType: null, size: null, annotations: null }, {}],
    quoted_size: [{ size: "12" }, { size: 12 }],
    odd_annotations: [
      { size: 1.5, annotations: { audience: ["User", "system"], priority: 5, lastModified: "2026-01-31T12:00:00" } },
      { annotations: { audience: ["user"] } },
    ],
    spaced_time: [
      { annotations: { lastModified: "2026-01-31 12:00:00+01:00" } },
      { annotations: { lastModified: "2026-01-31T12:00:00+01:00" } },
    ],
  },
  resourceTemplates: {
    nameless: [{ name: null, description: ["two", "lines"] }, { name: "note://nameless/{part}" }],
  },
  prompts: {
    nulls: [{ description: null, arguments: null }, {}],
    odd_arguments: [
      { arguments: ["who", { name: "when", required: "false", description: null }, { required: true }] },
      { arguments: [{ name: "who" }, { name: "when", required: false }] },
    ],
    mapped_arguments: [{ arguments: { who: { required: true } } }, LEFT_OUT],
  },
};

const PLAIN = {
  tools: (name) => ({ name, inputSchema: OBJECT }),
  resources: (name) => ({ name, uri: `note://${name}` }),
  resourceTemplates: (name) => ({ name, uriTemplate: `note://${name}/{part}` }),
  prompts: (name) => ({ name }),
};

const sent = (list) => Object.entries(CASES[list]).map(([name, [members]]) => ({ ...PLAIN[list](name), ...members }));

function expected(list) {
  const items = [];
  for (const [name, [, members]] of Object.entries(CASES[list])) {
    if (members !== LEFT_OUT) items.push({ ...PLAIN[list](name), ...members });
  }
  return items;
}

/** Valid for every SDK, and unusual enough that mending might harm it. */
const VALID_TOOL = {
  name: "valid",
  description: "Whole 😀, and \\ud83d as text.",
  inputSchema: objectWith({ id: { type: "integer", default: null }, $ref: {} }, { additionalProperties: false }),
  outputSchema: objectWith(
    { id: { $ref: "#/$defs/a~1b%20c" }, word: { $ref: "#word" }, self: { $ref: "#" } },
    { $defs: { "a/b c": { type: ["string", "null"], pattern: "^(?<a>\\p{L})(?!x)" }, w: { $anchor: "word" } } },
  ),
  vendor: null,
};
const RELATIVE_URIS = ["readme.md", "/my notes/../é.txt"];
/** Two servers list this tool, with the same `$id` on different schemas. A validator may confuse the two. */
const withId = (type) => ({
  name: "identified",
  inputSchema: OBJECT,
  outputSchema: objectWith({ n: { type } }, { $id: "a:b" }),
});

const home = scratchHome();
const serverWith = (name, items, ...flagsAndKeys) =>
  home.scripted(name, `--extra-items=${home.write(`${name}.json`, items)}`, ...flagsAndKeys);
const servers = {};
let hub;

before(async () => {
  const flawed = Object.fromEntries(LISTS.map((list) => [list, sent(list)]));
  const odd = {
    tools: [
      VALID_TOOL,
      withId("string"),
      { name: "open", inputSchema: objectWith({ any: true, none: false }) },
      { name: "typeless", inputSchema: OBJECT, outputSchema: { properties: { n: { type: "number" } } } },
      { name: "marked", inputSchema: objectWith({ list: { type: "array", "x-mcp-header": "List" } }) },
    ],
    resources: RELATIVE_URIS.map((uri) => ({ uri, name: "relative" })),
  };
  const counted = { result: { content: [], structuredContent: { n: 1 } } };
  const replies = `--replies=${home.write("replies.json", { "tools/call typeless": counted, "tools/call identified": counted })}`;
  Object.assign(servers, {
    legacy: serverWith("legacy", flawed),
    modern: serverWith("modern", flawed, "--era=modern"),
    odd: serverWith("odd", odd, replies),
    twin: serverWith("twin", { tools: [withId("number")] }, replies),
  });
  hub = await home.serve(servers);
  for (const name of Object.keys(servers)) await hub.names(name);
});
after(() => home.close());

for (const era of ERAS) {
  for (const server of ERAS) {
    test(`a ${era} client gets the flawed items of a ${server} server mended, or not at all`, async () => {
      const client = await hub.client({ era, path: `/mcp/${server}` });
      const plain = await hub.client({ era, path: "/mcp/twin" });
      for (const list of LISTS) {
        const usual = (await plain.list(list)).filter(({ name }) => name !== "identified");
        assert.deepEqual(await client.list(list), [...usual, ...expected(list)], list);
      }
    });
  }
}

for (const { sdk, run } of SDKS) {
  test(`the ${sdk} takes every merged list, and calls the mended tools`, async (t) => {
    const calls = ["legacy__empty_schema", "modern__python_pattern", "odd__typeless", "twin__identified"];
    const steps = [...LISTS.map((list) => [list]), ...calls.map((name) => ["call", name])];
    const outcomes = await run(t, home, throughPatchbay(), steps);
    assertNoneThrown(outcomes);

    const client = await hub.client();
    for (const [index, list] of LISTS.entries()) {
      assert.deepEqual(
        outcomes[index][list].map(({ name }) => name),
        await client.names(list),
      );
    }
    assert.deepEqual(
      outcomes.slice(LISTS.length).map(({ content, structuredContent }) => structuredContent ?? content[0].text),
      ["empty_schema", "python_pattern", { n: 1 }, { n: 1 }],
    );
  });

  test(`the ${sdk} lists and reads resources whose URIs are not absolute`, async (t) => {
    for (const route of [throughPatchbay("odd"), throughPatchbay()]) {
      const [listed] = await run(t, home, route, [["resources"]]);
      assertNoneThrown([listed]);
      const reads = listed.resources.filter(({ name }) => name === "relative").map(({ uri }) => ["read", uri]);
      const outcomes = await run(t, home, route, reads);
      assertNoneThrown(outcomes);
      assert.deepEqual(
        outcomes.map(({ contents }) => [contents[0].uri, contents[0].text]),
        RELATIVE_URIS.map((uri, index) => [reads[index][1], `${uri} of odd`]),
      );
    }
  });
}

test("a subscription to a URI that is not absolute gets updates under the URI that the gateway listed for it", async () => {
  const client = await hub.client({ path: "/mcp/odd" });
  const { uri } = (await client.list("resources")).at(-1);
  await client.subscribe(uri);
  assert.equal((await servers.odd.untilReceived("resources/subscribe")).params.uri, RELATIVE_URIS.at(-1));
  await client.call("touch", { uri: RELATIVE_URIS.at(-1) });
  assert.equal((await client.hear("notifications/resources/updated")).uri, uri);
});

test("a valid tool passes unaltered, and only a legacy client gets `true` and `false` as objects", async () => {
  for (const [era, properties] of [
    ["legacy", { any: {}, none: { not: {} } }],
    ["modern", { any: true, none: false }],
  ]) {
    const { raw, result } = await (await hub.client({ era, path: "/mcp/odd" })).request("tools/list");
    assert.ok(raw.includes(JSON.stringify(VALID_TOOL)), era);
    assert.deepEqual(result.tools.find(({ name }) => name === "open").inputSchema.properties, properties);
  }
});

test("search mode finds a mended tool with its mended schema", async () => {
  const token = await hub.token("searcher", { search: true });
  const client = await hub.client({ token });
  const { matches } = (await client.call("search_tools", { query: "null_schema", limit: 1 })).structuredContent;
  assert.deepEqual([matches[0].tool, matches[0].inputSchema], ["null_schema", OBJECT]);
  assert.equal(await client.text("call_tool", { server: matches[0].server, tool: "null_schema" }), "null_schema");
});

test("the status and the doctor say what was mended and what was left out", async () => {
  const sentences = [
    "the tool `string_schema` is left out: its `inputSchema.type` is not `object`",
    "the tool `empty_schema` is fixed for clients: its `inputSchema.type` is not `object`",
    "the resource `note://quoted_size` is fixed for clients: its `size` is not a whole number",
    "the prompt `mapped_arguments` is left out: its `arguments` is not a list",
  ];
  const { warnings } = await hub.server("legacy");
  const { stdout, stderr } = await home.cli("doctor", "legacy");
  for (const sentence of sentences) {
    assert.ok(warnings.includes(sentence), `${sentence} is not among:\n${warnings.join("\n")}`);
    assert.ok((stdout + stderr).includes(sentence), `${sentence} is not in:\n${stdout}${stderr}`);
  }
});

test("`patchbay test` judges the tools as the server sent them", async () => {
  const { status, stdout } = await home.cli("test", "--server", "legacy");
  assert.equal(status, 1);
  assert.match(stdout, /empty_schema/);
  assert.match(stdout, /quoted_hints/);
});

test("flawed items that an earlier version has stored are mended, and do not count as changed", async (t) => {
  const { home, hub } = await serving(t, { alpha: [{ on_tool_change: "hold" }] });
  await (await hub.client()).untilListed("alpha__echo");
  await hub.program.kill("SIGTERM");

  for (const folder of ["catalogs", "accepted-tools"]) {
    const files = readdirSync(join(home.state, folder), { recursive: true }).filter((file) => file.endsWith(".json"));
    assert.ok(files.length > 0, folder);
    for (const path of files.map((file) => join(home.state, folder, file))) {
      const stored = readFileSync(path, "utf8");
      const flawed = stored.replace(/"name": ?"(echo|greet|today|page)"/g, '$&,"title":null');
      assert.notEqual(flawed, stored, path);
      writeFileSync(path, flawed);
    }
  }

  const next = await home.serve();
  const client = await next.client();
  for (const list of LISTS) {
    const titles = (await client.list(list)).map(({ title }) => title);
    assert.ok(!titles.includes(null), list);
  }
  assert.ok((await client.names()).includes("alpha__echo"));
  assert.equal((await next.server("alpha")).changed_tools, 0);
});
