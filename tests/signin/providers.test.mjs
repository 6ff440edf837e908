// Imitations of six identity providers, with the habits that their manuals and their users' reports describe. Each
// entry is what docs/sign-in.md tells that provider's users to write.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratchHome } from "../rig/index.mjs";
import { imitate } from "./imitation.mjs";
import { login } from "./service.mjs";

const BOTH_METHODS = { token_endpoint_auth_methods_supported: ["client_secret_basic", "client_secret_post"] };
const asksOffline = (query) => query.scope?.split(" ").includes("offline_access");

/** Signs in, outlasts two expiries, and is asked to sign in again once the provider has ended the sign-in. */
async function livesThroughRenewals(t, habits, oauth) {
  const home = scratchHome(t);
  const provider = await imitate(home, habits);
  const hub = await home.serve({ work: provider.entry(oauth) });
  const { status, stderr } = await login(home, "work");
  assert.equal(status, 0, stderr);
  const { scopes } = await hub.api("get_sign_in", { name: "work" });
  for (const tokenCount of [1, 2, 3]) {
    assert.equal(await hub.text("work", "greet"), "hello");
    assert.equal(provider.issued.length, tokenCount);
    provider.expire();
  }
  provider.endSignIn();
  await assert.rejects(hub.text("work", "greet"), { code: "unauthorized" });
  assert.equal(await hub.api("get_sign_in", { name: "work" }), null);
  return { provider, scopes };
}

const TENANT = "11111111-2222-3333-4444-555555555555";

function entra(named, stated) {
  return {
    namedPath: `/${named}/v2.0`,
    issuerPath: `/${stated}/v2.0`,
    metadataPath: `/${named}/v2.0/.well-known/openid-configuration`,
    authorizePath: `/${named}/oauth2/v2.0/authorize`,
    tokenPath: `/${named}/oauth2/v2.0/token`,
    metadata: {
      ...BOTH_METHODS,
      code_challenge_methods_supported: undefined,
      scopes_supported: ["openid", "profile", "email", "offline_access"],
    },
    scopes: ["api://notes/.default"],
    wrongRefreshToken: { status: 400, error: "interaction_required" },
    sender() {
      return `${this.origin}/${TENANT}/v2.0`;
    },
    refusalOf(query) {
      if (query.resource) return "invalid_target";
      if (query.prompt === "consent") return "consent_required";
      if (!/^http:\/\/localhost:\d+$/.test(query.redirect_uri)) return "invalid_request";
    },
    tokenRefusalOf(form) {
      if (form.resource) return "invalid_target";
      if (form.refresh_token && form.scope !== "api://notes/.default offline_access") return "invalid_scope";
    },
    givesRefreshToken: asksOffline,
    reply: (response, status, fields) =>
      response.status(status).json({ ...fields, expires_in: "3599", scope: "api://notes/read api://notes/.default" }),
  };
}

for (const [named, stated] of [
  ["organizations", "{tenantid}"],
  ["contoso.example", TENANT],
]) {
  test(`Entra, asked as ${named}, gets no resource, and its scopes again at each refresh`, async (t) => {
    await livesThroughRenewals(t, entra(named, stated), { client_id: "patchbay", redirect_uri: "http://localhost" });
  });
}

test("Google is asked for offline access in its own way, and its one refresh token is kept", async (t) => {
  const google = {
    namedPath: "/",
    authorizePath: "/o/oauth2/v2/auth",
    metadata: BOTH_METHODS,
    scopes: ["https://mail.example/auth/read", "offline_access"],
    client: { id: "patchbay", secret: "desktop-secret", method: "basic" },
    listsOpenly: true,
    rotates: false,
    refusalOf: (query) => asksOffline(query) && "invalid_scope",
    givesRefreshToken: (query) => query.access_type === "offline" && query.prompt === "consent",
  };
  await livesThroughRenewals(t, google, { client_id: "patchbay", client_secret: "desktop-secret" });
});

test("GitHub's replies are read as forms, and its errors under status 200", async (t) => {
  const github = {
    namedPath: "/login/oauth",
    issuerPath: "/login/oauth",
    metadataPath: "/.well-known/oauth-authorization-server/login/oauth",
    authorizePath: "/login/oauth/authorize",
    tokenPath: "/login/oauth/access_token",
    scopes: ["repo", "gist"],
    client: { id: "patchbay", secret: "app-secret", method: "post" },
    wrongClient: { error: "incorrect_client_credentials" },
    wrongRefreshToken: { error: "bad_refresh_token" },
    refusalOf: (query) => !/^http:\/\/127\.0\.0\.1:\d+\/callback$/.test(query.redirect_uri) && "redirect_uri_mismatch",
    reply: (response, _, fields) =>
      response
        .type("application/x-www-form-urlencoded")
        .send(String(new URLSearchParams({ ...fields, scope: "gist,repo" }))),
  };
  const { scopes } = await livesThroughRenewals(t, github, { client_id: "patchbay", client_secret: "app-secret" });
  assert.deepEqual(scopes, ["gist", "repo"]);
});

const AUDIENCE = "https://notes.example/api";
const auth0 = {
  namedPath: "",
  issuerPath: "/",
  tokenPath: "/oauth/token",
  metadata: { ...BOTH_METHODS, mfa_challenge_endpoint: "unused", scopes_supported: ["openid", "offline_access"] },
  scopes: undefined,
  client: { id: "patchbay", secret: "app-secret", method: "post" },
  wrongClient: { status: 401, error: "access_denied" },
  wrongRefreshToken: { status: 403, error: "invalid_grant" },
  givesRefreshToken: asksOffline,
  isForServer: (query) => query.audience === AUDIENCE,
};

test("Auth0 is told the audience, and gets the secret in the way that its application is set to", async (t) => {
  const oauth = { client_id: "patchbay", client_secret: "app-secret", audience: AUDIENCE };
  const { provider } = await livesThroughRenewals(t, auth0, oauth);
  const withHeader = provider.tokenRequests.filter((form) => !form.client_secret);
  assert.equal(withHeader.length, 1);
});

test("Auth0 is told the audience with client credentials too", async (t) => {
  const home = scratchHome(t);
  const provider = await imitate(home, { ...auth0, client: { ...auth0.client, method: "basic" } });
  const oauth = { client_id: "patchbay", client_secret: "app-secret", audience: AUDIENCE, grant: "client_credentials" };
  home.save({ work: provider.entry(oauth) });
  assert.equal(await home.ok("call", "work", "greet"), "hello\n");
});

const okta = {
  namedPath: "/oauth2/default",
  issuerPath: "/oauth2/default",
  metadataPath: "/oauth2/default/.well-known/openid-configuration",
  authorizePath: "/oauth2/default/v1/authorize",
  tokenPath: "/oauth2/default/v1/token",
  metadata: { ...BOTH_METHODS, scopes_supported: ["openid", "offline_access"] },
  scopes: undefined,
  register: (_, response) => response.status(403).json({ errorCode: "E0000005", errorSummary: "Invalid session" }),
  refusalOf: (query) => !query.scope?.includes("notes") && "invalid_scope",
  givesRefreshToken: asksOffline,
};

test("Okta, which registers nobody without a key, takes the entry's client and scopes", async (t) => {
  const home = scratchHome(t);
  home.save({ work: (await imitate(home, okta)).entry() });
  const { stderr } = await home.cli("login", "work", "--no-browser");
  assert.match(stderr, /E0000005[^]*register an app with the service/);

  const redirect_uri = "http://localhost/authorization-code/callback";
  const { provider } = await livesThroughRenewals(t, okta, { client_id: "patchbay", scopes: ["notes"], redirect_uri });
  assert.match(provider.authorizations[0].redirect_uri, /^http:\/\/localhost:\d+\/authorization-code\/callback$/);
});

const keycloak = {
  namedPath: "/realms/work/",
  issuerPath: "/realms/work",
  metadataPath: "/realms/work/.well-known/openid-configuration",
  authorizePath: "/realms/work/protocol/openid-connect/auth",
  tokenPath: "/realms/work/protocol/openid-connect/token",
  metadata: { authorization_response_iss_parameter_supported: true, scopes_supported: ["openid", "offline_access"] },
  scopes: ["openid", "mcp:tools"],
  register(asked, response) {
    if (asked.scope?.includes("openid")) return response.status(403).json({ error: "insufficient_scope" });
    return response.status(201).json({ ...asked, client_id: "patchbay" });
  },
  sender() {
    return `${this.origin}/realms/work`;
  },
};

test("Keycloak registers Patchbay although its policy refuses a scope", async (t) => {
  const { scopes } = await livesThroughRenewals(t, keycloak);
  assert.deepEqual(scopes, ["openid", "mcp:tools", "offline_access"]);
});

test("Keycloak is not asked for offline access where the entry says so", async (t) => {
  const refusalOf = (query) => asksOffline(query) && "invalid_scope";
  await livesThroughRenewals(t, { ...keycloak, refusalOf }, { offline_access: false });
});
