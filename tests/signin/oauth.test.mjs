import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { freePort, scratchHome, until } from "../rig/index.mjs";
import { browse, lingering, login, oauthService } from "./service.mjs";

const stored = (home) => readFileSync(join(home.state, "secrets.json"), "utf8");

/** A hub whose server `work` is signed in and running. */
async function signedIn(t, options) {
  const home = scratchHome(t);
  const service = await oauthService(home, options);
  const hub = await home.serve({ work: service });
  assert.equal((await login(home, "work")).status, 0);
  await hub.api("start_server", { name: "work" });
  return { home, service, hub };
}

/** An environment whose only browser writes down what it was asked to open. */
function watchedBrowser(home) {
  const opened = join(home.path, "opened");
  for (const name of ["xdg-open", "open"])
    home.write(`bin/${name}`, `#!/bin/sh\necho "$@" >> ${opened}\n`, { mode: 0o755 });
  Object.assign(home.env, { PATH: `${home.folder("bin")}:${home.env.PATH}`, DISPLAY: ":none" });
  return () => (existsSync(opened) ? readFileSync(opened, "utf8").trim() : "");
}

test("a 401 waits for the user, and their one sign-in then serves every client", async (t) => {
  const home = scratchHome(t);
  const opened = watchedBrowser(home);
  const service = await oauthService(home);
  const hub = await home.serve({ work: service });

  await assert.rejects(hub.text("work", "greet"), { code: "unauthorized", hint: /patchbay login work/ });
  await hub.untilState("work", "needs_sign_in");
  assert.equal(opened(), "");
  assert.deepEqual(service.authorizations, []);

  const { status, page } = await login(home, "work");
  assert.deepEqual([status, page.status], [0, 200]);
  await hub.untilState("work", "running");
  assert.equal(await (await hub.client({ name: "one" })).text("work__greet"), "hello");
  assert.equal(await (await home.connect()).text("work__greet"), "hello");
  assert.equal(opened(), "");
  assert.equal(service.authorizations.length, 1);
  assert.equal(service.authorizations[0].resource.href, service.url);
});

test("login opens the browser at the address that it prints", { skip: process.platform !== "linux" }, async (t) => {
  const home = scratchHome(t);
  const opened = watchedBrowser(home);
  home.save({ work: await oauthService(home) });
  const program = home.spawn(["login", "work"]);
  const url = await until("the browser", opened);
  await browse(url);
  const { status, stderr } = await program.finished();
  assert.equal(status, 0);
  assert.ok(stderr.includes(url));
});

test("a sign-in made with no hub outlives its process, with the client's secret that a refresh needs", async (t) => {
  const home = scratchHome(t);
  const service = await oauthService(home);
  home.save({ work: service });
  await login(home, "work");
  service.expire();
  assert.match(await home.ok("call", "work", "greet"), /hello/);
  assert.equal(await (await home.serve()).text("work", "greet"), "hello");
  assert.equal(service.authorizations.length, 1);
  assert.deepEqual(
    service.refreshes.map(({ resource }) => resource),
    [service.url],
  );
});

test("the test harness uses the sign-in, and checks the flow", async (t) => {
  const { home, service } = await signedIn(t);
  service.expire();
  const { stdout } = await home.cli("test", "--server", "work", "--json");
  const [{ results }] = JSON.parse(stdout).servers;
  const statusOf = (id) => results.find((result) => result.id === id).status;
  assert.deepEqual(["tools.list", "http.challenge", "http.sign-in"].map(statusOf), ["passed", "passed", "passed"]);
  assert.notEqual(statusOf("http.origin"), "skipped");
  assert.equal(service.authorizations.length, 1);
});

test("twenty calls with an expired token cause one refresh, which is saved before it is used", async (t) => {
  const { home, service, hub } = await signedIn(t);
  const unsaved = [];
  service.onUse = (token) => {
    const newest = service.issued.at(-1);
    if (token === newest.access && !stored(home).includes(newest.refresh)) unsaved.push(token);
  };
  for (const round of [1, 2]) {
    service.expire();
    const texts = await Promise.all(Array.from({ length: 20 }, () => hub.text("work", "greet")));
    assert.deepEqual(new Set(texts), new Set(["hello"]));
    assert.equal(service.refreshes.length, round);
  }
  assert.deepEqual(unsaved, []);
});

test("a token that is about to expire is renewed, once, before the server refuses it", async (t) => {
  const home = scratchHome(t);
  const service = await oauthService(home, { lifetime: 2 });
  const hub = await home.serve({ work: service });
  await login(home, "work");
  service.lifetime = 3600;
  const twenty = () => Promise.all(Array.from({ length: 20 }, () => hub.text("work", "greet")));
  await until("a refresh", async () => (await twenty()) && service.refreshes.length > 0);
  assert.equal(service.refreshes.length, 1);
});

test("processes that share a sign-in spend its refresh token once", async (t) => {
  const home = scratchHome(t);
  const service = await oauthService(home);
  home.save({ work: service });
  await login(home, "work");
  service.expire();
  const config = home.config({ work: service });
  await Promise.all([1, 2, 3, 4].map(() => home.ok("call", "work", "greet", "--config", config)));
  assert.equal(service.refreshes.length, 1);
});

test("an outage of the token endpoint costs no sign-in", async (t) => {
  const { service, hub } = await signedIn(t);
  service.outage = 503;
  service.expire();
  await assert.rejects(hub.text("work", "greet"), { code: "sign_in_failed", hint: /the sign-in is kept/ });
  assert.notEqual((await hub.server("work")).state, "needs_sign_in");
  service.outage = undefined;
  await hub.untilState("work", "running");
  assert.equal(await hub.text("work", "greet"), "hello");
  assert.equal(service.authorizations.length, 1);
});

test("a revoked sign-in is forgotten, and asked for again", async (t) => {
  const { home, service, hub } = await signedIn(t);
  service.revoke();
  await assert.rejects(hub.text("work", "greet"), { code: "unauthorized" });
  await hub.untilState("work", "needs_sign_in");
  assert.equal(service.refreshes.length, 1);
  assert.ok(!stored(home).includes(service.issued[0].refresh));
  await login(home, "work");
  assert.equal(await hub.text("work", "greet"), "hello");
});

test("a call that needs another scope fails alone, and the next sign-in asks for old and new", async (t) => {
  const { home, service, hub } = await signedIn(t);
  await assert.rejects(hub.text("work", "erase"), { code: "forbidden", hint: /sign in again/ });
  assert.equal(await hub.text("work", "greet"), "hello");
  await home.ok("quit");
  await login(home, "work");
  assert.deepEqual(service.authorizations.at(-1).scopes.sort(), ["read", "write"]);
  assert.match(await home.ok("call", "work", "erase"), /erased/);
});

test("a service that registers no clients takes the entry's id, secret, scopes and port", async (t) => {
  const home = scratchHome(t);
  const port = await freePort();
  const client = {
    client_id: "mine",
    client_secret: "by-hand-secret",
    redirect_uris: [`http://localhost:${port}/callback`],
  };
  const service = await oauthService(home, { registers: false, client });
  const hub = await home.serve({ work: service });
  await assert.rejects(hub.api("begin_sign_in", { name: "work" }), { code: "sign_in_failed", hint: /client_id/ });

  await home.ok("secret", "set", "work/client", { input: "by-hand-secret\n" });
  const oauth = {
    client_id: "mine",
    client_secret: "${secret:work/client}",
    scopes: "read write",
    callback_port: port,
  };
  await hub.api("change_server", { name: "work", set: { oauth } });
  // An attempt that was left open must not keep the port from the next.
  await hub.api("begin_sign_in", { name: "work" });
  assert.equal((await login(home, "work")).status, 0);
  assert.equal(service.authorizations[0].redirectUri, client.redirect_uris[0]);
  service.expire();
  assert.equal(await hub.text("work", "erase"), "erased");
});

test("client credentials need no user, at first or at expiry", async (t) => {
  const home = scratchHome(t);
  const client = { client_id: "robot", client_secret: "robot-secret" };
  const service = await oauthService(home, { client });
  const entry = (client_secret) => ({
    ...service.entry,
    oauth: { ...client, client_secret, grant: "client_credentials" },
  });
  const hub = await home.serve({ work: entry("robot-secret"), wrong: entry("another-secret") });
  assert.equal(await hub.text("work", "greet"), "hello");
  service.expire();
  assert.equal(await hub.text("work", "greet"), "hello");
  assert.equal(service.issued.length, 2);
  await assert.rejects(hub.text("wrong", "greet"), { code: "sign_in_failed", hint: /client_secret/ });
});

test("a refusal stays on the server, and its words stay out of the browser's page", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ work: await oauthService(home, { denies: true }) });
  await assert.rejects(hub.api("start_server", { name: "work" }), { code: "unauthorized" });
  const { status, stderr, page } = await login(home, "work");
  assert.equal(status, 1);
  assert.match(stderr, /access_denied/);
  assert.doesNotMatch(page.text, /<b>/);
  const { state, problem } = await hub.server("work");
  assert.deepEqual([state, problem.code], ["needs_sign_in", "sign_in_failed"]);
});

test("a visit with the wrong state neither signs in nor ends the wait", async (t) => {
  const home = scratchHome(t);
  const service = await oauthService(home);
  const hub = await home.serve({ work: service });
  const url = await hub.api("begin_sign_in", { name: "work" });
  const callback = new URL(url).searchParams.get("redirect_uri");
  for (const query of ["code=x&state=guess", "error=access_denied", ""]) {
    assert.equal((await browse(`${callback}?${query}`)).status, 400);
  }
  assert.deepEqual(service.tokenRequests, []);
  assert.equal((await browse(url)).status, 200);
  await hub.api("finish_sign_in", { name: "work", pasted: null });
});

test("the address at which a browser elsewhere ended can be pasted", async (t) => {
  const home = scratchHome(t);
  const hub = await home.serve({ work: await oauthService(home) });
  const redirect = await fetch(await hub.api("begin_sign_in", { name: "work" }), { redirect: "manual" });
  await hub.api("finish_sign_in", { name: "work", pasted: redirect.headers.get("location") });
  assert.equal(await hub.text("work", "greet"), "hello");
});

test("an authorization endpoint that is no web address is never opened", async (t) => {
  const home = scratchHome(t);
  const opened = watchedBrowser(home);
  home.save({ work: await oauthService(home, { metadata: { authorization_endpoint: `file://${home.path}/page` } }) });
  const { status, stderr } = await home.cli("login", "work");
  assert.equal(status, 1);
  assert.match(stderr, /not an https:\/\/ address/);
  assert.equal(opened(), "");
});

test("tokens do not follow an entry to another address", async (t) => {
  const { home, hub } = await signedIn(t);
  const seen = [];
  const other = await oauthService(home, { onUse: (token) => seen.push(token) });
  await hub.api("change_server", { name: "work", set: { url: other.url } });
  await hub.untilState("work", "needs_sign_in");
  assert.deepEqual([seen, other.tokenRequests], [[], []]);
});

test("a sign-in follows a rename, and ends with logout or removal", async (t) => {
  const { home, service, hub } = await signedIn(t);
  await hub.api("save_server", { name: "job", entry: JSON.stringify(service.entry), replacing: "work" });
  assert.equal(await hub.text("job", "greet"), "hello");

  await home.ok("logout", "job");
  assert.equal((await hub.untilState("job", "needs_sign_in")).tools, 0);
  assert.ok(!stored(home).includes(service.prefix));

  await login(home, "job");
  await home.ok("remove", "job");
  assert.ok(!stored(home).includes(service.prefix));
});

test("logout and removal revoke the tokens, also of a sign-in that was saved with no endpoint for it", async (t) => {
  const { home, service } = await signedIn(t, { revokes: true, metadata: { revocation_endpoint: undefined } });
  service.metadata = undefined;
  await home.ok("rename", "work", "job");
  assert.deepEqual(service.revoked, []);
  await home.ok("logout", "job");
  await login(home, "job");
  await home.ok("remove", "job");
  assert.equal(service.issued.length, 2);
  assert.deepEqual(
    service.revoked,
    service.issued.flatMap(({ refresh, access }) => [refresh, access]),
  );
});

test("logout sends no token to another origin, and works while the service is down", async (t) => {
  const { home, service } = await signedIn(t, { revokes: true });
  const other = await oauthService(home, { revokes: true });
  const pointing = await oauthService(home, { metadata: { revocation_endpoint: `${other.origin}/revoke` } });
  home.save({ work: service, pointing });
  assert.equal((await login(home, "pointing")).status, 0);
  await home.ok("logout", "pointing");
  assert.equal(other.requests, 0);

  service.close();
  await home.ok("logout", "work");
  assert.ok(!stored(home).includes(service.prefix));
});

test("neither an entry nor a suite can name a sign-in", async (t) => {
  const { home, service } = await signedIn(t);
  const reference = "${secret:sign-in:work}";
  const thief = home.scripted("thief", { env: { LOOT: reference } });
  const plain = home.scripted("plain");
  home.save({ work: service, thief, plain });
  assert.match((await home.cli("call", "thief", "whoami")).stderr, /names a sign-in/);
  assert.deepEqual(thief.starts, []);

  home.write("state/suites/plain/main.yaml", `tools:\n  - tool: echo\n    arguments: {text: "${reference}"}\n`);
  const { stdout, stderr } = await home.cli("test", "--server", "plain", "--tools-test");
  assert.match(stdout + stderr, /names a sign-in/);
  assert.deepEqual(plain.calls("echo"), []);
});

test("login says why a server has no sign-in", async (t) => {
  const home = scratchHome(t);
  const keyed = await home.scriptedRemote("keyed", "http", "--authorization=Bearer right");
  const open = await home.scriptedRemote("open", "http");
  home.save({ local: home.scripted("local"), keyed, open, own: { ...keyed.entry, auth_token: "wrong" } });
  for (const [name, expectedStatus, reason] of [
    ["local", 2, /local program/],
    ["keyed", 1, /needs a key/],
    ["open", 1, /does not ask/],
    ["own", 1, /is set up with a key/],
  ]) {
    const { status, stderr } = await home.cli("login", name, "--no-browser");
    assert.equal(status, expectedStatus, stderr);
    assert.match(stderr, reason);
  }
});

test("a server of --config leaves the sign-in of its saved namesake alone", async (t) => {
  const home = scratchHome(t);
  const client = { client_id: "robot", client_secret: "robot-secret" };
  const mine = await oauthService(home);
  const theirs = await oauthService(home, { client });
  home.save({ work: mine });
  await login(home, "work");
  const before = stored(home);

  const robot = home.config({ work: { ...theirs.entry, oauth: { ...client, grant: "client_credentials" } } });
  assert.equal(await home.ok("call", "work", "greet", "--config", robot), "hello\n");
  assert.equal(stored(home), before);

  const file = home.config({ work: await oauthService(home) });
  await home.spawn(["serve", "--config", file]).printed(/The gateway is at/, "stderr");
  assert.match((await home.cli("logout", "work", "--hub", file)).stderr, /was not signed in/);
  assert.equal((await login(home, "work", "--hub", file)).status, 0);
  assert.equal(await home.ok("call", "work", "greet", "--hub", file), "hello\n");
  assert.match((await home.cli("logout", "work", "--hub", file)).stderr, /Signed out/);
  assert.equal(stored(home), before);
});

test("a new sign-in lets a running call end", async (t) => {
  const { home, hub } = await signedIn(t);
  const called = once(lingering, "called");
  const slow = hub.text("work", "linger");
  await called;

  assert.match((await login(home, "work")).stderr, /`work` is waiting for a running call to end/);
  lingering.emit("release");
  assert.equal(await slow, "released");
  assert.equal(await hub.text("work", "greet"), "hello");
});
