import { describe, expect, test } from "vitest";
import { writeJson } from "../json/exact";
import { textsIn, withoutSecrets } from "./remembered";
import { initialValue, shapeOf, variantOf } from "./shape";
import { readTypedNumber } from "./typedNumber";
import { validate } from "./validate";

const string = { type: "string" };
const object = (properties, required = []) => ({ type: "object", properties, required });
const shape = (schema) => shapeOf(schema, schema);
const faults = (schema, value) => Object.fromEntries(validate(schema, value));

describe("shapes", () => {
  test("a nullable field is the plain control, with the outer description", () => {
    const nullable = shape({ anyOf: [{ type: "integer" }, { type: "null" }], description: "Rows" });
    expect([nullable.kind, nullable.schema.description]).toEqual(["number", "Rows"]);
    expect(shape({ type: ["string", "null"] }).kind).toBe("text");
  });

  test("titled constants are one choice", () => {
    const { options } = shape({
      type: "string",
      title: "Colour",
      oneOf: [{ const: "r", title: "Red" }, { const: "g" }],
    });
    expect(options).toEqual([
      { value: "r", label: "Red" },
      { value: "g", label: "g" },
    ]);
  });

  test("references and allOf are folded in", () => {
    const schema = {
      $defs: { "a/b": object({ x: string }, ["x"]) },
      allOf: [{ $ref: "#/$defs/a~1b" }, object({ y: string })],
    };
    expect(shape(schema)).toMatchObject({ kind: "object", properties: { x: string, y: string }, required: ["x"] });
  });

  test("a schema that loops, points elsewhere or is no schema is edited as JSON", () => {
    for (const schema of [
      { $ref: "#" },
      { type: "array", items: { $ref: "https://example.com/s" }, prefixItems: [] },
      true,
      7,
      { type: 7 },
    ]) {
      expect(shape(schema).kind).toBe("json");
    }
    expect(() => shape({ anyOf: [{ $ref: "#" }, { $ref: "#" }] })).not.toThrow();
  });

  test("only required fields start with a value", () => {
    const schema = object(
      {
        limit: { type: "integer", default: 5 },
        mode: { ...string, default: "fast" },
        tags: { type: "array" },
        name: string,
      },
      ["mode", "tags", "name"],
    );
    expect(writeJson(initialValue(shape(schema), schema))).toBe('{"mode":"fast","tags":[]}');
  });

  test("a value finds its variant by its tag", () => {
    const schema = { anyOf: ["circle", "square"].map((kind) => object({ kind: { const: kind }, size: string })) };
    expect(variantOf(shape(schema).variants, { kind: "square", size: "2" }, schema)).toBe(1);
  });
});

describe("validation", () => {
  test("each fault is put on its own field", () => {
    const schema = {
      ...object({ "a b": object({ n: { type: "integer" } }), name: string }, ["name"]),
      additionalProperties: false,
    };
    expect(faults(schema, { "a b": { n: "x" }, extra: 1 })).toEqual({
      "/name": "Required",
      "/a b/n": "Must be a whole number",
      "/extra": "The server does not expect this",
    });
  });

  test("a rule is worded from the schema, behind references and among alternatives", () => {
    const schema = {
      ...object({
        code: { $ref: "#/$defs/code" },
        either: { anyOf: [string, { type: "integer" }, { type: "null" }] },
        size: { anyOf: [{ type: "integer", maximum: 9 }, { type: "null" }] },
        colour: { oneOf: [{ const: "red" }, { const: "green" }] },
        tags: { type: "array", minItems: 1 },
      }),
      dependentRequired: { tags: ["owner"] },
      $defs: { code: { ...string, minLength: 3 } },
    };
    expect(faults(schema, { code: "a", either: true, size: 10, colour: "blue", tags: [] })).toEqual({
      "/code": "Must have at least 3 characters",
      "/either": "Must be text or a whole number",
      "/size": "Must be at most 9",
      "/colour": 'Must be "red" or "green"',
      "/tags": "Must have at least 1 item",
      "/owner": "Required together with tags",
    });
  });

  test("a draft 4 exclusiveMinimum is a flag, not a bound", () => {
    const schema = object({ n: { type: "integer", minimum: 0, exclusiveMinimum: true } });
    expect(faults(schema, { n: 1 })).toEqual({});
    expect(Object.keys(faults(schema, { n: 0 }))).toEqual(["/n"]);
  });

  test("a broken schema forbids nothing", () => {
    expect(faults(object({ a: { $ref: "#/missing" }, b: { pattern: "(" } }), { a: 1, b: "x" })).toEqual({});
  });
});

test("a typed number keeps every digit, and what is no number stays none", () => {
  const read = (texts) => texts.map((text) => readTypedNumber(text)?.toString());
  expect(read([".5", "-0.50", "+12345678901234567891.", " 1e3 "])).toEqual([
    "0.5",
    "-0.50",
    "12345678901234567891",
    "1e3",
  ]);
  expect(read(["", "-", ".", "1,5", "e3"])).toEqual(Array(5).fill(undefined));
});

describe("remembered arguments", () => {
  // The hub decides which texts these are, and tests that in `detect_secrets.rs`.
  const detected = {
    names: ["apiKey", "db_password", "X-Auth-Token", "Authorization"],
    values: ["postgres://me:hunter2@db/x", `ghp_${"a".repeat(36)}`, '{"password":"x"}'],
  };
  const kept = (values, schema = {}) => JSON.parse(writeJson(withoutSecrets(values, schema, detected)));

  test("leave out a known secret, as a string, a number or a name", () => {
    const values = { note: "it is 12345678", ids: [1, 12345678], by: { 12345678: true, me: true } };
    const known = textsIn(values).filter((text) => text.includes("12345678"));
    expect(writeJson(withoutSecrets(values, {}, { names: [], values: known }))).toBe('{"ids":[1],"by":{"me":true}}');
  });

  test("leave out what is password-like by name, at any depth", () => {
    const values = {
      apiKey: "1",
      login: { user: "me", db_password: "2" },
      headers: [{ "X-Auth-Token": "3" }],
      max_tokens: 9,
      author: "me",
    };
    expect(kept(values)).toEqual({ login: { user: "me" }, headers: [{}], max_tokens: 9, author: "me" });
  });

  test("leave out a marked value in a map or a tuple, and the value of a secret pair anywhere", () => {
    const password = { type: "string", format: "password" };
    const schema = object({
      map: { type: "object", additionalProperties: password },
      tuple: { type: "array", prefixItems: [string, password] },
    });
    const values = { map: { db: "1" }, tuple: ["me", "2"], header: { name: "Authorization", value: "3" } };
    expect(kept(values, schema)).toEqual({ map: {}, tuple: ["me"], header: { name: "Authorization" } });
    expect(kept({ name: "apiKey", value: "4" })).toEqual({ name: "apiKey" });
  });

  test("leave out what the schema marks", () => {
    const schema = object({
      word: { anyOf: [{ ...string, format: "password" }, { type: "null" }] },
      code: { ...string, writeOnly: true },
    });
    expect(kept({ word: "a", code: "b", other: "c" }, schema)).toEqual({ other: "c" });
  });

  test("leave out what has the form of a secret", () => {
    const values = {
      url: "postgres://me:hunter2@db/x",
      note: `ghp_${"a".repeat(36)}`,
      body: '{"password":"x"}',
      pairs: [{ name: "Authorization", value: "x" }],
    };
    expect(kept(values)).toEqual({ pairs: [] });
  });
});
