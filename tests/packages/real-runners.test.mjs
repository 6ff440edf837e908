// The real pnpm and Bun, which come from npm's registry, each running the server of the registry on loopback.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { homeWithPublicRegistries, INSTALL_TIMEOUT_MS } from "./public.mjs";
import { callNotes, homeWithNotes } from "./registry.mjs";

const BUN = `@oven/bun-${process.platform}-${process.arch.replace("arm64", "aarch64")}`;

test("servers of pnpm and Bun are locked with their data", async (t) => {
  const runners = homeWithPublicRegistries(t);
  const installing = runners.run("npm", [
    "install",
    "--ignore-scripts",
    "--prefix",
    ".",
    "pnpm@10.34.10",
    `${BUN}@1.5.0`,
  ]);
  assert.equal((await installing.finished(INSTALL_TIMEOUT_MS)).status, 0);
  const pnpm = join(runners.path, "node_modules/.bin/pnpm");
  const bun = join(runners.path, "node_modules", BUN, "bin/bun");

  for (const [command, args, runtime] of [
    [pnpm, ["dlx", "notes-mcp"], /node$/],
    [bun, ["x", "--bun", "notes-mcp"], /bun$/],
  ]) {
    await t.test(args.join(" "), async (t) => {
      const { home } = await homeWithNotes(t, { command, args });
      await callNotes(home, "add", "note=first");
      await callNotes(home, "add", "note=second");
      await home.ok("lock", "notes");
      const { notes, folder } = await callNotes(home);
      assert.deepEqual(notes, ["first", "second"]);
      assert.ok(folder.startsWith(home.state));
      const { steps } = (await home.json("doctor", "notes")).servers[0];
      assert.match(steps.find(({ stage }) => stage === "launch").detail, runtime);
    });
  }
});
