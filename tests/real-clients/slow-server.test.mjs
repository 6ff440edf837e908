// A client that runs one turn never lists again, so a server that is slow to start has to be in the first list.

import assert from "node:assert/strict";
import { test } from "node:test";
import { real } from "../rig/index.mjs";
import { cline } from "./clients/cline.mjs";
import { codex } from "./clients/codex.mjs";
import { skip, userOf } from "./user.mjs";

// This is longer than the gateway waits for one server of a merged list. A busy machine only makes it slower still.
const START_DELAY_S = 7;

// Codex opens with `server/discover`, and Cline with `initialize`.
for (const client of [codex, cline]) {
  test(`linked ${client.name} gets the tools of a server that is slow to start`, { skip }, async (t) => {
    const user = await userOf(t, client);
    const { command, args } = real.everything();
    const script = user.home.write("slow-server", `#!/bin/sh\nsleep ${START_DELAY_S}\nexec "$@"\n`, { mode: 0o755 });
    user.configure({ slow: { command: script, args: [command, ...args] } });
    await user.link();

    const name = client.toolName("slow", "echo");
    const { results } = await user.turn(user.newProject("apricot"), [{ name, args: { message: "at last" } }]);
    assert.ok(results.has(name), `the model was not offered ${name}`);
    assert.match(JSON.stringify(results.get(name).content), /Echo: at last/);
  });
}
