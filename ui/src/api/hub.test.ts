import { expect, test, vi } from "vitest";
import { diagnosis } from "./backend";
import { Hub } from "./hub";

/** A hub whose replies and events the test gives by hand. */
function connect() {
  const requests = [];
  let emit;
  const hub = new Hub({
    send: () => new Promise((resolve, reject) => requests.push({ resolve, reject })),
    subscribe: (receive) => (emit = receive),
  });
  return { hub, requests, emit };
}

test("an event that overtakes the server list is not undone by it", async () => {
  const { hub, requests, emit } = connect();
  emit([
    { type: "server", server: { name: "a", state: "running" } },
    { type: "server_removed", name: "b" },
  ]);
  requests[0].resolve([{ name: "a", state: "starting" }, { name: "b" }]);
  await vi.waitFor(() => expect(hub.servers.get()).toEqual([{ name: "a", state: "running" }]));
});

test("while the hub is away the last picture stays, and a new hub's replaces it", async () => {
  const { hub, requests, emit } = connect();
  requests[0].resolve([{ name: "old" }]);
  await vi.waitFor(() => expect(hub.servers.get()).toHaveLength(1));

  emit([{ type: "hub", connected: false }]);
  requests[1].reject(diagnosis("hub_unavailable", "gone"));
  await vi.waitFor(() => expect(hub.outage.get()?.message).toBe("gone"));
  expect(hub.servers.get()).toEqual([{ name: "old" }]);

  emit([{ type: "hub", connected: true }]);
  requests[2].resolve([{ name: "new" }]);
  await vi.waitFor(() => expect([hub.outage.get(), hub.servers.get()]).toEqual([null, [{ name: "new" }]]));
});
