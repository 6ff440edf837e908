import { expect, test } from "vitest";
import { readSource } from "./source";

const TEXT = '{"name": "café"}\r\n';
const read = (bytes) => readSource([new File([bytes], "mcp.json")]);

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16 LE with a mark", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16 BE with a mark", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("a file in %s is read", async (_, bytes) => {
  expect(await read(bytes)).toEqual({ text: TEXT, path: "mcp.json" });
});

test("UTF-16 without its mark is refused, not guessed at", async () => {
  await expect(read(Buffer.from(TEXT, "utf16le"))).rejects.toMatchObject({
    code: "unreadable",
    message: expect.stringContaining("byte order mark"),
  });
});

test("a file in another encoding is refused, not garbled", async () => {
  await expect(read(Buffer.from(TEXT, "latin1"))).rejects.toMatchObject({ code: "unreadable" });
});

test("of several files none is read, since only one could be", async () => {
  const files = [new File(["{}"], "a.json"), new File(["{}"], "b.json")];
  await expect(readSource(files)).rejects.toMatchObject({ hint: "drop one file at a time" });
});
