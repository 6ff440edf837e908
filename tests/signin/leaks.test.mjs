// Plants a marker in every place that takes a secret, uses every feature, and looks for the marker in all that
// Patchbay printed, answered, published and wrote. A new feature adds a step to STEPS.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { test } from "node:test";
import { scratchHome, until } from "../rig/index.mjs";
import { login, oauthService } from "./service.mjs";

const MARKER = "Zq7MARKERx9";
const secret = (place) => `${MARKER}${place}4f8Kp2`;
const PLACES = ["Env", "Argument", "Flag", "Header", "Token", "Query", "Password", "Editor", "Add", "Stored", "Input"];

/**
 * Each step gets the `Scene`. What goes through its `cli`, `api` and `show` is searched, and so is every file in the
 * home except the store and those made with `given`. A result that is relayed is not: use `hub` or `client` for that.
 */
const STEPS = {
  async "import, by its preview and for real"({ home, cli, api, given, chatty, remote }) {
    const url = new URL(remote.url);
    const mcpServers = {
      local: {
        command: chatty.command,
        args: [...chatty.args, `--api-key=${secret("Argument")}`, `--token=${secret("Flag")}`],
        env: { API_KEY: secret("Env"), DATABASE_URL: `postgres://me:${secret("Password")}@db.invalid/notes` },
      },
      web: {
        url: `${url}?api_key=${secret("Query")}`,
        auth_token: secret("Token"),
        headers: { "X-Api-Key": secret("Header") },
      },
    };
    const file = given("theirs.json", { mcpServers });
    await cli("import", file, "--dry-run");
    await api("import", { text: JSON.stringify({ mcpServers }), dry_run: true, reveal: false, choices: {} });
    await cli("import", file, "--json");
    await cli("import", file);
    assert.match(home.saved, /\$\{secret:local\/API_KEY\}/);
  },

  async "the editor, add, secret set and an input"({ cli, api, chatty, service }) {
    const save = (name, entry) => api("save_server", { name, entry: JSON.stringify(entry), replacing: null });
    const env = { API_KEY: secret("Editor"), NOTE: "${secret:note}", ANSWER: "<YOUR_ANSWER>" };
    await save("edited", { ...chatty, env });
    await save("work", service.entry);
    await cli(
      "add",
      "dying",
      "-e",
      `API_KEY=${secret("Add")}`,
      "--",
      "sh",
      "-c",
      'echo "bad key $API_KEY" >&2; exit 1',
    );
    await cli("secret", "set", "note", { input: secret("Stored") });
    const [input] = await api("list_inputs", { name: "edited" });
    await api("set_secrets", { values: { [input.secret]: secret("Input") } });
    await cli("secret", "list");
  },

  async "servers that print their secrets back"({ hub, cli, client }) {
    for (const name of ["local", "edited", "web"]) await cli("start", name);
    assert.equal((await cli("start", "dying", { fails: true })).status, 1);
    await hub.untilLogged("local", /API_KEY=••••/);
    const all = PLACES.map(secret).join(" ");
    assert.equal(await client.text("local__echo", { text: all }), all, "what is relayed is never masked");
    for (const tool of ["stderr", "log"]) await client.text(`local__${tool}`, { text: all });
    await hub.call("web", "count", { text: all }, "with-progress");
    await client.text("edited__whoami");
  },

  async "signing in, renewing and being refused"({ home, hub, service, show, api }) {
    show(await login(home, "work"));
    service.expire();
    await hub.call("work", "blab");
    await hub.untilLogged("work", /got ••••/);
    await api("get_sign_in", { name: "work" });
    service.outage = 400;
    service.expire();
    show(await hub.call("work", "greet").then(assert.fail, (problem) => ({ ...problem })));
    service.outage = undefined;
    await hub.untilState("work", "running");
  },

  async "activity, frames, replay and a saved test"({ cli, api, client }) {
    const recorded = async () => (await cli("activity", "--json")).stdout.split("\n").filter(Boolean).map(JSON.parse);
    const echo = await until("the record", async () => (await recorded()).find(({ tool }) => tool === "echo"));
    assert.match(JSON.stringify(echo.arguments), /••••/);
    await cli("activity", echo.id);
    for (const name of ["local", "web", "work"]) await api("get_frames", { name, after: null });
    await client.text("local__echo", { text: secret("Env").repeat(4000) });
    assert.match(JSON.stringify(await api("get_frames", { name: "local", after: null })), /••••/);
    assert.equal((await recorded()).at(-1).arguments_cut, true);
    const [frame] = (await api("get_frames", { name: "local", after: null })).slice(-1);
    assert.match((await api("get_whole_frame", { name: "local", seq: frame.seq })).text, /••••/);
    for (const format of ["csv", "jsonl"]) assert.match((await cli("activity", "--export", format)).stdout, /••••/);
    await cli("replay", echo.id, "--yes", "--diff", `text=${secret("Env")}`);
    assert.match((await cli("test", "--save", echo.id)).stdout, /••••/);
  },

  async "a call that waits for approval"({ hub, api, client }) {
    await api("change_server", { name: "local", set: { ask_tools: ["echo"] } });
    const call = client.call("local__echo", { text: secret("Env") });
    const { id } = await until("the question", async () => (await api("list_approvals"))[0]);
    await hub.api("decide", { id, decision: "deny" });
    await call;
  },

  async "the test harness"({ cli }) {
    await cli("test", "--all", "--verbose", "--junit", "report.xml", "--tools-test", { fails: true });
    await cli("test", "--server", "work", "--verbose", "--json", { fails: true });
  },

  async "linking a client, its backup, and unlinking"({ home, cli, api, chatty }) {
    const linked = { ...chatty, env: { API_KEY: secret("Linked") } };
    const off = { url: `http://127.0.0.1:1/mcp?api_key=${secret("Off")}`, disabled: true };
    const text = `// Once: API_KEY=${secret("Comment")}\n${JSON.stringify({ mcpServers: { linked, off } }, null, 2)}`;
    const file = home.write(".cursor/mcp.json", text);
    await cli("clients");
    await cli("clients", "--json");
    await cli("link", "cursor", "--dry-run");
    await cli("link", "cursor", "--merged", "--json");
    await cli("unlink", "cursor");
    assert.equal(readFileSync(file, "utf8"), text);
    await cli("link", "cursor");
    await api("get_client_tools", { client: "cursor" });
    await cli("unlink", "cursor", "--dry-run");
    assert.ok(!readFileSync(file, "utf8").includes(secret("Linked")));
    assert.match(readdirSync(join(home.state, "backups")).join(), /cursor-.*json/);
    // What link leaves in the client's own file is no leak. The backup stays, to be searched.
    rmSync(file);
  },

  async "every view"({ cli, api }) {
    for (const { name } of await api("list_servers")) {
      for (const method of ["get_entry", "get_log"]) await api(method, { name });
      await api("get_lists", { name, start: false });
      await cli("logs", name);
    }
    for (const method of ["hub_info", "list_clients", "list_secrets"]) await api(method);
    await cli("status");
    await cli("status", "--json");
    await cli("tools", { fails: true });
  },

  async "the doctor and its report"({ home, cli }) {
    await cli("doctor", "--report", { fails: true });
    await cli("doctor", "--json", { fails: true });
    assert.match(readFileSync(join(home.path, "patchbay-report.json"), "utf8"), /bad key ••••/);
  },
};

async function setScene(home, elsewhere) {
  const shown = [];
  const exempt = new Set(["state/secrets.json"]);
  const show = (value) => (shown.push(JSON.stringify(value ?? null)), value);
  const hub = await home.serve({});
  const feeds = [await hub.events(), await hub.publicEvents(await hub.token("watcher", { events: true }))];
  // The scripted servers' own journals hold what they were sent, so they live in another home.
  const { command, args } = elsewhere.scripted("chatty").entry;
  const scene = {
    home,
    hub,
    show,
    client: await hub.client(),
    service: await oauthService(home, { prefix: MARKER }),
    remote: await elsewhere.scriptedRemote("remote", "http"),
    /** An entry whose server writes its arguments and environment to stderr and stdout. */
    chatty: {
      command: "sh",
      args: ["-c", `echo "$@" >&2; env >&2; env; exec '${[command, ...args].join("' '")}'`, "-"],
    },
    given: (name, content) => (exempt.add(name), home.write(name, content)),
    api: async (method, params) => show(await hub.api(method, params)),
    async cli(...words) {
      const { fails, ...options } = typeof words.at(-1) === "object" ? words.pop() : {};
      const ended = show(await home.cli(...words, options));
      if (!fails) assert.equal(ended.status, 0, ended.stderr);
      return ended;
    },
  };
  const leaks = () => {
    const files = readdirSync(home.path, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const paths = files.map((file) => relative(home.path, join(file.parentPath, file.name)));
    const texts = [
      ...paths.filter((path) => !exempt.has(path)).map((path) => [path, readFileSync(join(home.path, path), "latin1")]),
      ...shown.map((text) => ["shown", text]),
      ...feeds.map((feed) => ["events", JSON.stringify(feed.seen)]),
      ["the hub's output", hub.program.stdout + hub.program.stderr],
    ];
    const around = new RegExp(`.{0,80}${MARKER}.{0,20}`);
    return texts.filter(([, text]) => text.includes(MARKER)).map(([where, text]) => `${where}: ${around.exec(text)}`);
  };
  return { scene, feeds, leaks };
}

test("a secret is found in the store and nowhere else", async (t) => {
  const home = scratchHome(t);
  const elsewhere = scratchHome(t);
  const { scene, feeds, leaks } = await setScene(home, elsewhere);
  for (const [title, step] of Object.entries(STEPS)) await t.test(title, () => step(scene));
  await until("a masked event", () => JSON.stringify(feeds[0].seen).includes("••••"));
  await scene.cli("quit");
  await scene.hub.program.finished();

  assert.deepEqual(leaks(), []);
  const store = readFileSync(join(home.state, "secrets.json"), "utf8");
  assert.deepEqual(
    [...PLACES.map(secret), scene.service.issued.at(-1).refresh].filter((it) => !store.includes(it)),
    [],
  );
  home.write("state/logs/planted", secret("Control"));
  assert.equal(leaks().length, 1, "the search finds a marker that is there");
});
