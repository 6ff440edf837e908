// The stdio transport: a message a line.

import { createInterface } from "node:readline";
import { frame, Peer } from "./peer.mjs";
import { receive } from "./protocol.mjs";

function send(message) {
  process.stdout.write(Buffer.concat([Buffer.from(frame(message)), Buffer.from("\n")]));
}

const write = (bytes) => new Promise((resolve) => process.stdout.write(bytes, resolve));

export function serve(server) {
  const peer = new Peer(send);
  server.peers.add(peer);
  createInterface({ input: process.stdin })
    .on("line", (line) => receive(server, peer, line, { send, finish: send, write }))
    .on("close", async () => {
      server.note("stdin-closed");
      if (!(await server.faultAt("end"))) process.exit(0);
    });
}
