// Importing from clients, linking them, and the keys that come with their servers.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { entriesIn, KEY, threeClients } from "../clients/desk.mjs";
import { filesContaining } from "../rig/files.mjs";
import { IS_WINDOWS, scratchHome, textOf } from "../rig/index.mjs";
import { installPatchbay, sdkClient } from "./setup.mjs";

test("clients are found where the system keeps their files, and their servers are imported", async (t) => {
  const home = scratchHome(t);
  const { files } = threeClients(home);
  const { clients } = await home.json("clients");
  assert.deepEqual(Object.fromEntries(clients.map(({ client, file }) => [client, file])), files);

  await home.ok("import", files.codex);
  const { env } = JSON.parse(textOf(await home.json("call", "gamma", "whoami")));
  assert.equal(env.GITHUB_TOKEN, KEY);
});

test("a linked client reaches its server by the entry that `link` wrote, and `unlink` restores its file", async (t) => {
  const home = scratchHome(t);
  const { texts, before } = threeClients(home);
  const program = installPatchbay(home);
  const linked = await home.run(program, ["link", "claude-desktop"]).finished();
  assert.equal(linked.status, 0, linked.stderr);

  const entry = entriesIn(texts()["claude-desktop"]).alpha;
  assert.equal(entry.command, program);
  const client = await sdkClient(home, entry);
  assert.equal(JSON.parse(textOf(await client.callTool({ name: "whoami" }))).name, "alpha");

  await home.ok("unlink", "claude-desktop");
  assert.deepEqual(texts(), before);
});

if (IS_WINDOWS) {
  test("Claude Desktop from the Microsoft Store is linked in its package's folder", async (t) => {
    const home = scratchHome(t);
    const folder = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude";
    const file = home.write(`${folder}/claude_desktop_config.json`, {
      mcpServers: { alpha: home.scripted("alpha").entry },
    });
    await home.ok("link", "claude-desktop");
    assert.equal(entriesIn(readFileSync(file, "utf8")).alpha.args[0], "connect");
  });

  // The Rust tests cover Linux's keychain. A scratch home on macOS has none.
  test("the credential store keeps a secret that is longer than one credential, and no file has it", async (t) => {
    const home = scratchHome(t);
    delete home.env.PATCHBAY_SECRETS;
    const secret = `${KEY}-é-`.repeat(150);
    home.save({ alpha: home.scripted("alpha", { env: { TOKEN: "${secret:token}" } }) });
    await home.ok("secret", "set", "token", { input: `${secret}\r\n` });
    try {
      await home.ok("start", "alpha");
      const client = await home.connect();
      assert.equal(JSON.parse(await client.text("alpha__whoami")).env.TOKEN, secret);
      await home.ok("quit");
      assert.deepEqual(filesContaining(home.path, KEY), []);
    } finally {
      await home.ok("secret", "remove", "token");
    }
    assert.match((await home.cli("tools", "alpha")).stderr, /patchbay secret set token/);
  });
}
