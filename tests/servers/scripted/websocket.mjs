// WebSocket with the subprotocol `mcp`: a message a frame. This transport alone needs a package.

import { WebSocketServer } from "ws";
import { frame, Peer } from "./peer.mjs";
import { receive } from "./protocol.mjs";
import { listen, respond } from "./web.mjs";

export function serve(server) {
  const sockets = new WebSocketServer({
    server: listen(server, (_, response) => respond(response, 426)),
    handleProtocols: (offered) => offered.has("mcp") && "mcp",
  });
  sockets.on("connection", (socket, { method: verb, url: path, headers }) => {
    server.note("http", { verb, path, headers });
    const send = (message) => socket.send(frame(message));
    const peer = new Peer(send);
    server.peers.add(peer);
    socket.on("message", (data) => receive(server, peer, String(data), { send, finish: send }));
    socket.on("close", () => server.peers.delete(peer));
    socket.on("error", () => {});
  });
}
