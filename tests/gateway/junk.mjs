// Seeded junk for lists: items that are valid but for values of the wrong kind, in any place.

const WRONG = [
  ...[null, true, false, 0, 1, -1, 1.5, 1e21, "", "true", "12", "object", "half \ud83d", "2026-02-30T00:00:00Z"],
  ...[[], {}, [null], ["a", 1], [{}], [[]], { a: null }, { type: 5 }, { type: "array" }, { src: 1 }, { name: {} }],
];
const TYPES = ["string", "number", "integer", "boolean", "null", "object", "array"];
const REFERENCES = [
  ...["#", "#/", "", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/properties/result", "#/anyOf/0", "#/required"],
  ...["#a", "#/$defs/%", "#/$defs/%61", "a.json", "a.json#/$defs/a", "urn:x:a", "https://example.com/a.json#a"],
];
const IDS = [
  ...["", "#", "#a", "a.json", "My Schema", "urn:x:a", "urn:a", "urn:uuid:1", "https://example.com/a.json", "//a b"],
  ...[
    "http://json-schema.org/draft-07/schema",
    "http://a:port/",
    "http:a",
    "1:a",
    "ws://a/#b",
    "a:b",
    "file:///a",
    "%",
  ],
];
const PATTERNS = [
  ...["^a+$", "\\p{L}", "(?<=a)b", "[\\w-.]", "\\-", "a{,3}", "a{2,1}", "(?i)a", "(?i:a)", "[", "]", "\\1", "\\k<a>"],
  ...["\\A", "a++", "[[:alpha:]]", "\\p{Han}", "\\u{110000}", "(?=a)*", "(?<a>.)|(?<a>.)", "\\c", "[z-a]", "{", "\\b+"],
];
const DIALECTS = ["draft-04/schema#", "draft-07/schema#", "draft/2019-09/schema", "draft/2020-12/schema"];

/** `count` items for each list. The same seed gives the same items. */
export function junkLists(seed, count) {
  let state = seed;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const pick = (choices) => choices[Math.floor(random() * choices.length)];
  const spoiled = (make) => (random() < 0.12 ? pick(WRONG) : make());
  const listOf = (make) => () => Array.from({ length: pick([0, 1, 1, 2]) }, () => spoiled(make));
  /** Each of `makers` gives a member with the chance `chance`. */
  const some =
    (makers, chance = 0.5) =>
    () =>
      Object.fromEntries(
        Object.entries(makers)
          .filter(() => random() < chance)
          .map(([key, make]) => [key, spoiled(make)]),
      );
  const word = () => pick(["a", "b", "c"]);
  const flag = () => random() < 0.5;
  const number = () => pick([0, 1, 5]);

  function schema(depth) {
    if (depth === 0) return pick([true, false, {}, { type: pick(TYPES) }, { $ref: pick(REFERENCES) }]);
    const inner = () => schema(depth - 1);
    const named = some({ a: inner, b: inner, [pick(["id", "$ref", "default", ...PATTERNS])]: inner });
    const each = (keywords, make) => Object.fromEntries(keywords.split(" ").map((keyword) => [keyword, make]));
    const rare = some(
      {
        ...each("not if then else items contains propertyNames additionalProperties additionalItems vendor", inner),
        ...each("allOf anyOf oneOf prefixItems", listOf(inner)),
        ...each("patternProperties dependencies dependentSchemas definitions", named),
        ...each("minimum exclusiveMaximum multipleOf minLength maxItems minProperties", number),
        ...each("nullable uniqueItems $async $recursiveAnchor", flag),
        ...each("$anchor id title $comment formatMinimum", word),
        ...each("required enum", listOf(word)),
        ...each("$ref $dynamicRef $recursiveRef", () => pick(REFERENCES)),
        $id: () => pick(IDS),
        $schema: () => `https://json-schema.org/${pick(DIALECTS)}`,
        pattern: () => pick(PATTERNS),
        format: () => pick(["date", "uuid", "int64", "unheard-of"]),
      },
      0.025,
    );
    return { ...some({ type: () => pick(TYPES), properties: named, $defs: named }, 0.4)(), ...rare() };
  }

  const objectSchema = () => ({ ...schema(2), ...(random() < 0.7 && { type: "object" }) });
  const icon = some({ src: word, mimeType: word, sizes: listOf(word), theme: () => pick(["light", "Dark"]) }, 0.8);
  const described = { title: word, description: word, icons: listOf(icon), _meta: some({ a: word }), meta: word };
  const hints = some({
    title: word,
    readOnlyHint: flag,
    destructiveHint: flag,
    idempotentHint: flag,
    openWorldHint: flag,
  });
  const execution = some({ taskSupport: () => pick(["optional", "forbidden", "later"]) });
  const lastModified = () => pick(["2026-01-31T12:00:00.5+01:00", "2026-01-31t12:00:00z", "2016-12-31T23:59:60Z"]);
  const annotations = some({ audience: listOf(() => pick(["user", "robot"])), priority: number, lastModified });
  const resource = some({ ...described, name: word, mimeType: word, size: number, annotations });
  const argument = some({ name: word, title: word, description: word, required: flag }, 0.8);
  const tool = some({ ...described, annotations: hints, execution });
  const schemas = some({ inputSchema: objectSchema, outputSchema: objectSchema }, 0.9);
  const prompt = some({ ...described, arguments: listOf(argument) });
  const uri = (index) => `${pick(["note://", "", "/", "http://[", "a b/", "file:///", "http://a:port/"])}${index}`;

  const items = (make) => Array.from({ length: count }, (_, index) => spoiled(() => make(index)));
  return {
    tools: items((index) => ({ name: `junk_${index}`, ...tool(), ...schemas() })),
    resources: items((index) => ({ uri: uri(index), ...resource() })),
    resourceTemplates: items((index) => ({ uriTemplate: `${uri(index)}/{part}`, ...resource() })),
    prompts: items((index) => ({ name: `junk_${index}`, ...prompt() })),
  };
}
