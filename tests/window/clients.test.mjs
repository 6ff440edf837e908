// Linking clients and switching their profiles, in the real window and tray.

import assert from "node:assert/strict";
import { test } from "node:test";
import { entriesIn, launch, threeClients } from "../clients/desk.mjs";
import { scratchHome, until } from "../rig/index.mjs";
import { startDesktop } from "./desktop.mjs";

const TITLES = ["Claude Desktop", "Cursor", "Codex CLI"];

test("three clients are linked from the first screen, and put back byte for byte", async (t) => {
  const home = scratchHome(t);
  const { texts, before } = threeClients(home);
  const window = await (await startDesktop(home)).drive();
  await window.sees("main li", "alphaClaude Desktop, Cursor");

  await window.click("Link 3 clients");
  for (const [index, client] of Object.keys(before).entries()) {
    await window.sees("[aria-label=Difference]", `"--client", "${client}"`);
    assert.equal(texts()[client], before[client]);
    await window.click(`Link ${TITLES[index]}`);
  }
  await window.sees("[role=status]", "Codex CLI is linked");
  for (const text of Object.values(texts())) assert.match(text, /"connect"/);
  const cursor = await launch(home, entriesIn(texts().cursor).first);
  assert.equal(await cursor.text("echo", { text: "linked" }), "linked");

  await window.type("gamma in Cursor", " ");
  await until("Cursor to be given gamma", () => entriesIn(texts().cursor).gamma);

  for (const [index, client] of Object.keys(before).entries()) {
    await window.click(`Unlink ${TITLES[index]}`);
    await window.sees("[aria-label=Difference]", `"--client", "${client}"`);
    await window.click(`Unlink ${TITLES[index]}`);
    await window.sees("[role=status]", `${TITLES[index]} is unlinked`);
  }
  assert.deepEqual(texts(), before);
});

test("the tray switches the profile of a connected client", async (t) => {
  const home = scratchHome(t);
  const servers = { alpha: home.scripted("alpha"), beta: home.scripted("beta") };
  home.save(servers, { profiles: { work: { servers: ["beta"] } } });
  const desktop = await startDesktop(home);
  desktop.launch("--hidden");
  const client = await (await home.hub()).client({ name: "cursor" });
  await client.untilListed("alpha__echo");

  await desktop.tray.click("Profiles", "Cursor: no profile", "work");
  await until("alpha to be hidden", async () => !(await client.names()).includes("alpha__echo"));
  await desktop.tray.click("Profiles", "Cursor: work", "No profile");
  await client.untilListed("alpha__echo");
});
