// Faults in the first exchange.

function onProbe(behave) {
  return {
    request({ exchange }) {
      if (exchange.method !== "server/discover") return false;
      behave(exchange);
      return true;
    },
  };
}

export const handshake = {
  /** Answers nothing at all. */
  mute: { request: () => true },

  "ignores-probe": onProbe(() => {}),
  "dies-on-probe": onProbe(() => process.exit(1)),
  "empty-probe-reply": onProbe((exchange) => exchange.channel.finish({ id: exchange.id, result: {} })),

  /** Leaves the version out of its `serverInfo`. */
  "no-version": {
    request({ exchange, server }) {
      if (exchange.method !== "initialize") return false;
      exchange.peer.initialized = true;
      exchange.reply({ protocolVersion: "2025-06-18", capabilities: server.capabilities, serverInfo: { name: "old" } });
      return true;
    },
  },

  /** Declares tools alone, and one capability that no revision knows. */
  "tools-only": {
    start({ server }) {
      server.capabilities = { tools: {}, "example.com/teleport": { range: 3 } };
    },
  },
};
