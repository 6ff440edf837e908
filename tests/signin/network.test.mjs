// A sign-in travels as the server's own requests do. The names here exist only in the test's proxy, which takes every
// connection to one listener on loopback.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { imitate, listen } from "./imitation.mjs";
import { browse } from "./service.mjs";

const register = (asked, response) => response.status(201).json({ ...asked, client_id: "patchbay" });

/** A hub whose server `work` and its provider can be reached only with the proxy and certificate in the entry's `env`. */
async function behindProxy(t, headers) {
  const home = scratchHome(t);
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(home.path, name));
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=imitation".split(" ");
  const names = "subjectAltName=DNS:mcp.example.test,DNS:login.example.test,DNS:localhost,IP:127.0.0.1";
  const extensions = ["-addext", names, "-addext", "basicConstraints=critical,CA:FALSE"];
  await home.run("openssl", [...request, ...extensions, "-keyout", key, "-out", cert]).finished();

  const provider = await imitate(home, { register });
  const direct = provider.origin;
  Object.assign(provider, { origin: "https://login.example.test", serverOrigin: "https://mcp.example.test" });
  const secure = https.createServer({ key: readFileSync(key), cert: readFileSync(cert) }, provider.app);
  const securePort = new URL(await listen(home, secure)).port;
  const proxy = http.createServer().on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    secure.emit("connection", socket);
  });
  // The proxy goes by a name with a private address, which no server may send Patchbay to.
  const proxyAddress = (await listen(home, proxy)).replace("127.0.0.1", "localhost");
  const env = { HTTPS_PROXY: proxyAddress, NO_PROXY: "localhost,127.0.0.1", NODE_EXTRA_CA_CERTS: cert };
  const hub = await home.serve({ work: { ...provider.entry(), env, headers } });

  async function signIn() {
    const url = await hub.api("begin_sign_in", { name: "work" });
    await browse(url.replace(provider.origin, direct));
    await hub.api("finish_sign_in", { name: "work", pasted: null });
  }
  return { home, hub, provider, securePort, signIn };
}

const ownRequests = (provider) => provider.requests.filter(({ path }) => path !== "/authorize");

test("discovery, registration, renewal and revocation use the entry's proxy and certificates", async (t) => {
  const { home, hub, provider, signIn } = await behindProxy(t);
  await signIn();
  provider.expire();
  assert.equal(await hub.text("work", "greet"), "hello");
  await home.ok("logout", "work");
  await signIn();
  await home.ok("remove", "work");
  assert.equal(provider.revoked.length, 4);
  for (const { path, headers } of ownRequests(provider)) assert.match(headers["user-agent"], /^patchbay\//, path);
});

test("the entry's User-Agent goes everywhere, and its other headers only to the server's origin", async (t) => {
  const { home, provider, signIn } = await behindProxy(t, { "User-Agent": "mine/1", "X-Gateway": "pass" });
  await signIn();
  await home.ok("logout", "work");
  const seen = ownRequests(provider).map(({ headers }) =>
    [headers.host, headers["user-agent"], headers["x-gateway"]].join(),
  );
  assert.deepEqual(new Set(seen), new Set(["mcp.example.test,mine/1,pass", "login.example.test,mine/1,"]));
});

test("a server elsewhere cannot send Patchbay to this computer, unless the entry names that issuer", async (t) => {
  const { hub, provider, securePort } = await behindProxy(t);
  const begin = () => hub.api("begin_sign_in", { name: "work" });
  const named = provider.origin;
  for (const origin of [`https://localhost:${securePort}`, `https://127.0.0.1:${securePort}`]) {
    Object.assign(provider, { origin: named, metadata: { registration_endpoint: `${origin}/register` } });
    await assert.rejects(begin(), { message: /registering failed/ });
    Object.assign(provider, { origin, metadata: {} });
    await assert.rejects(begin(), { message: /finding its sign-in service failed/ });
  }
  assert.deepEqual(
    provider.requests.filter(({ headers }) => !headers.host.endsWith(".test")),
    [],
  );

  await hub.api("change_server", { name: "work", set: { oauth: { issuer: provider.origin } } });
  assert.equal(new URL(await begin()).origin, provider.origin);
});
