// The state of one scripted server, whatever its transport.

import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { faults } from "./faults/index.mjs";
import { prompts, resources, templates } from "./library.mjs";
import { definitions } from "./tools.mjs";

export class Server {
  /** The conversations that are open: one on stdio, one a session or listen stream on HTTP. */
  peers = new Set();
  capabilities = {
    tools: { listChanged: true },
    resources: { listChanged: true, subscribe: true },
    prompts: { listChanged: true },
    completions: {},
    logging: {},
  };
  lists = structuredClone({ tools: definitions, resources, resourceTemplates: templates, prompts });
  pageSize = Infinity;

  constructor({ folder, transport = "stdio", port = 0, era = "legacy", revision, name = "scripted", ...chosen }) {
    Object.assign(this, { folder, transport, port: Number(port), era, revision, name });
    this.faults = Object.entries(chosen).map(([flag, value]) => {
      if (!faults[flag]) throw new Error(`--${flag} is none of: ${Object.keys(faults).join(", ")}`);
      return { hooks: faults[flag], value };
    });
  }

  /** Appends to the journal. */
  note(event, facts) {
    if (!this.folder) return;
    const entry = { event, pid: process.pid, ts: Date.now(), ...facts };
    appendFileSync(join(this.folder, "journal"), `${JSON.stringify(entry)}\n`);
  }

  isOpen(gate) {
    return existsSync(join(this.folder, `${gate}.open`));
  }

  /** Waits until the test opens the gate. */
  async pass(gate, signal) {
    while (!this.isOpen(gate)) await pause(20, null, { signal });
  }

  /** Runs each chosen fault's hook. True if one of them has dealt with the matter. */
  async faultAt(hook, context) {
    for (const { hooks, value } of this.faults) {
      if ((await hooks[hook]?.({ server: this, value, ...context })) === true) return true;
    }
    return false;
  }

  /** Tells everyone who asked to hear it. */
  announce(method, params) {
    for (const peer of this.peers) peer.announce(method, params);
  }
}
