// What `patchbay test` prints and writes: its text, JSON and JUnit reports, and its exit status.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { scratchHome, untilGone } from "../rig/index.mjs";
import { faulty, QUICK, stdio } from "./running.mjs";

const FAILING = {
  tools: [
    { tool: "stderr", arguments: { text: "the cache is cold" } },
    { name: "says both lines", tool: "echo", arguments: { text: "one\ntwo" }, expect: { equals: "one\nthree" } },
    { tool: "echo", skip: "not today" },
  ],
};

/** The test cases of a JUnit file, as a real XML parser sees them: `[name, tag of its first child, its text]`. */
function junit(path) {
  const script = `import json, sys, xml.etree.ElementTree as tree
cases = tree.parse(sys.argv[1]).iter("testcase")
print(json.dumps([[case.get("name"), *([case[0].tag, case[0].text] if len(case) else [])] for case in cases]))`;
  return JSON.parse(execFileSync("python3", ["-c", script, path]));
}

test("a failure is shown with the expected and actual text, its request, reply and log, and a hint", async (t) => {
  const home = scratchHome(t);
  const args = [...stdio(home.scripted("alpha")), "--config", home.write("suite.yaml", FAILING), "--test-tool"];
  const { status, stdout } = await home.cli("test", ...args, "stderr", "--test-tool", "echo");
  assert.equal(status, 1);
  const withoutTimes = stdout.replace(/ \([\d.]+ m?s\)| in [\d.]+ m?s/g, "").replace(/\d+ tools/, "N tools");
  assert.equal(
    withoutTimes,
    String.raw`node
  pass  starts, or can be reached: over stdio
  pass  completes the handshake: 2025-11-25
  pass  lists its tools: N tools
  suite.yaml
    pass  call stderr
    FAIL  says both lines [tools[1]]
          the reply is not as expected
          expected    one
                      three
          actual      one
                      two
          request     {"method":"tools/call","params":{"name":"echo","arguments":{"text":"one\ntwo"}}}
          reply       {"result":{"content":[{"type":"text","text":"one\ntwo"}]}}
          server log  the cache is cold
          hint        if the server is right, change the case's ${"`arguments` or `expect`"}
    skip  call echo: not today

4 passed, 1 failed, 0 warned, 1 skipped
`,
  );
});

test("--junit writes a case for each result, also beside --json", async (t) => {
  const home = scratchHome(t);
  const args = [...stdio(home.scripted("alpha")), ...QUICK, "--config", home.write("suite.yaml", FAILING)];
  const { status, stdout } = await home.cli("test", ...args, "--json", "--junit", "out/report.xml");
  const { ok, totals, servers } = JSON.parse(stdout);
  assert.deepEqual([status, ok, totals.failed], [1, false, 1]);
  const cases = junit(join(home.path, "out/report.xml"));
  assert.equal(cases.length, servers[0].results.length);
  const [failure, ...others] = cases.filter(([, tag]) => tag === "failure");
  assert.deepEqual([failure[0], others], ["tools[1]: says both lines", []]);
  assert.match(failure[2], /expected:\n +one\n +three\nactual:\n +one\n +two\n/);
  assert.equal(cases.filter(([, tag]) => tag === "skipped").length, totals.skipped);
});

test("--verbose shows every frame on stderr", async (t) => {
  const home = scratchHome(t);
  const server = home.scripted("alpha");
  const { stdout, stderr } = await home.cli("test", ...stdio(server), "--tools-test", "--verbose", "--json");
  assert.ok(JSON.parse(stdout).ok);
  for (const { text } of server.journal("message")) assert.ok(stderr.includes(`→ ${text}\n`), text);
  assert.match(stderr, /^← .*"serverInfo"/m);
});

test("no secret and no escape sequence reaches a report", async (t) => {
  const home = scratchHome(t);
  const fromEntry = "marker-of-the-entry";
  const fromStore = "marker-of-the-store";
  const fromEnvironment = "marker-1-of-the-shell";
  const hostile = "\u001b]0;title\u0007\u001b[2J\u009b31m\r\u0000\uffff<b>&";
  const server = home.scripted("alpha", `--extra-tools=${fromEntry},a\u001b[2Jb`);
  const other = { command: "other", env: { API_KEY: fromStore } };
  await home.ok("import", home.config({ alpha: { ...server.entry, env: { API_KEY: fromEntry } }, other }));
  const said = `${hostile} \${secret:other/API_KEY} \${API_TOKEN}`;
  const tools = ["whoami", "stderr", "echo"].map((tool) => ({
    tool,
    arguments: { text: said },
    expect: { equals: "" },
  }));
  const args = ["--server", "alpha", ...QUICK, "--config", home.write("suite.json", { tools })];
  const options = { env: { API_TOKEN: fromEnvironment } };

  const runs = [
    await home.cli("test", ...args, "--verbose", "--update", "--junit", "report.xml", options),
    await home.cli("test", ...args, "--json", options),
  ];
  await home.ok("test", "--server", "alpha", "--init", "--config", "draft.yaml");
  assert.equal(server.calls("echo")[0].params.arguments.text, `${hostile} ${fromStore} ${fromEnvironment}`);
  const files = ["report.xml", "suite.tools.json", "draft.yaml"].map((name) =>
    readFileSync(join(home.path, name), "utf8"),
  );
  for (const text of [...runs.map(({ stdout, stderr }) => stdout + stderr), ...files]) {
    assert.match(text, /••••/);
    assert.doesNotMatch(text, /marker-/);
    assert.doesNotMatch(text.replace(/[\n\t]/g, ""), /\p{Cc}/u);
  }
  assert.equal(junit(join(home.path, "report.xml")).filter(([name]) => name.startsWith("tools[")).length, 3);
});

test("an interrupt stops the server, and the run does not pass", async (t) => {
  const home = scratchHome(t);
  const server = home.scripted("alpha", "--stubborn");
  const suite = home.write("suite.yaml", "tools: [{tool: wait}]");
  const running = home.spawn(["test", ...stdio(server), "--config", suite, "--json"]);
  await server.untilCalled("wait");
  await running.kill("SIGINT");
  const { status, stdout } = await running.finished();
  assert.deepEqual([status, JSON.parse(stdout).ok, JSON.parse(stdout).servers[0].cancelled], [130, false, true]);
  await untilGone(...server.pids);
});

test("wrong usage is status 2, with the cause", async (t) => {
  const home = scratchHome(t);
  const local = stdio(faulty());
  for (const [args, words] of [
    [[], /no server/],
    [["--stdio"], /--command/],
    [["--stdio", "--stdin-fd", 3], /--stdout-fd/],
    [["localhost/mcp"], /must start with http/],
    [["http://127.0.0.1:1/mcp", ...local], /cannot be used with/],
    [["--stdio", "--command", "'open"], /never closed/],
    [["--stdio", "--command", " "], /empty/],
    [[...local, "--timeout", 0], /above 0/],
    [[...local, "--protocol", "2020-01-01"], /2025-11-25/],
    [[...local, "--header", "A: b"], /--header/],
    [["http://127.0.0.1:1/mcp", "--header", "no colon"], /Name: value/],
    [[...local, "--update"], /beside a suite/],
    [["--server", "nobody"], /`nobody`/],
    [["--all"], /no saved server/],
  ]) {
    const { status, stderr } = await home.cli("test", ...args);
    assert.equal(status, 2, `${args}: ${stderr}`);
    assert.match(stderr, words);
  }
});
