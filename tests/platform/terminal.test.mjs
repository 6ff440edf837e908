// What the command line needs from the system, and the commands that it prints for the system's shell.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { test } from "node:test";
import { IS_WINDOWS, PATCHBAY, scratchHome, serving } from "../rig/index.mjs";

/** Runs a line in `sh`, or on Windows in `cmd`, and gives its stdout. */
async function paste(home, line) {
  const env = { PATH: dirname(PATCHBAY) + delimiter + home.env.PATH };
  const { status, stdout, stderr } = await home.run(line, [], { shell: true, env }).finished();
  assert.equal(status, 0, `${line}\n${stderr}`);
  return stdout;
}

test("the command in a hint can be pasted, though the server's name has a space", async (t) => {
  const home = scratchHome(t);
  home.save({ "my notes": home.scripted("alpha") });
  for (const command of [
    ["call", "my notes", "echo"],
    ["test", "--server", "my notes"],
  ]) {
    await home.ok("disable", "my notes");
    const { stderr } = await home.cli(...command);
    await paste(home, /`(patchbay enable .*?)`/.exec(stderr)[1]);
    assert.match(await home.ok("call", "my notes", "echo", "text=on"), /on/);
  }
});

test("a recorded call's command can be pasted, and sends the same arguments", async (t) => {
  const { home, hub, alpha } = await serving(t, { alpha: [] });
  const args = { text: `it's "5 & 6" | $HOME %PATH% \`x\` ^ “é” C:\\my files\\`, list: ["~", ""] };
  await hub.call("alpha", "reflect", args);

  await paste(home, (await home.json("activity", "1")).command);
  assert.deepEqual(
    alpha.calls("reflect").map(({ params }) => params.arguments),
    [args, args],
  );
});

test("JSON whose quotes the shell has taken gets a hint", async (t) => {
  const home = scratchHome(t);
  home.save({ alpha: home.scripted("alpha") });
  assert.match((await home.cli("call", "alpha", "echo", "--args", "{text:hi}")).stderr, /shell may have removed/);
});

if (IS_WINDOWS) {
  test("the main thread has a stack as large as on Linux and macOS", () => {
    // The linker writes the size into the program's header. Microsoft's default is 1 MiB, which `test` overflows.
    const program = readFileSync(PATCHBAY);
    const optionalHeader = program.readUInt32LE(0x3c) + 24;
    const sizeOfStackReserve = program.readBigUInt64LE(optionalHeader + 72);
    assert.equal(sizeOfStackReserve, 8n * 1024n * 1024n);
  });
}
