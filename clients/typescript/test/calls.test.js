import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { CAUTIOUS, WAIT_FOR_RELEASE, kind, until, testDaemon } from "./support.js";

test("a live shell keeps its state and takes answers", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  const { session } = await agent.create({ workspace });
  const asking = await agent.run({ workspace, session, command: "read -r -p 'Name? ' name" });
  assert.equal(asking.state, "waiting_for_input");
  await agent.send({ workspace, session, text: "Zoë 🦀", enter: true, until: "exit" });
  const reply = await agent.run({ workspace, session, command: 'echo "hi $name"; (exit 3)' });
  assert.deepEqual([reply.output, reply.exit_code], ["hi Zoë 🦀\n", 3]);
  await agent.close({ workspace, session });
  assert.deepEqual((await agent.list({ workspace })).sessions, []);
});

test("a session gets this process's environment, unless base_env is null", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  await agent.connect();
  process.env.SET_LATER = "yes";
  const command = 'echo "[$SET_LATER]"';
  assert.equal((await agent.run({ workspace, command })).output, "[yes]\n");
  assert.equal((await agent.run({ workspace, command, base_env: null })).output, "[]\n");
});

test("a command is found by filters, and its output by the run alone", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  const since = Date.now();
  await agent.run({ workspace, command: "echo broken; false", reason: "to see it fail" });
  await agent.run({ workspace, command: "echo fine" });
  const { runs } = await agent.history({ workspace, since, outcome: "failed" });
  assert.deepEqual(
    runs.map((row) => [row.client_reason, row.by]),
    [["to see it fail", "profile"]],
  );
  const { entries } = await agent.call("audit.list", { workspace, text: "BROKEN", outcome: "allow" });
  assert.equal(entries.length, 1);
  let output = "";
  for await (const page of agent.output({ workspace, run: entries[0].run })) output += page.output;
  assert.equal(output, "broken\n");
});

test("a waiting call holds up no other", async (t) => {
  const { client, workspace, release } = testDaemon(t);
  const agent = client();
  const slow = agent.run({ workspace, command: `${WAIT_FOR_RELEASE}; echo slow`, until: "exit" });
  const quick = await Promise.all([1, 2, 3].map((n) => agent.run({ workspace, command: `echo ${n}` })));
  assert.deepEqual(
    quick.map((reply) => reply.output),
    ["1\n", "2\n", "3\n"],
  );
  release();
  assert.equal((await slow).output, "slow\n");
});

test("bad input is named, and the connection goes on", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  await agent.connect();
  const states = [];
  agent.onState((state) => states.push(state));
  const cases = [
    [{ wait: 1 }, "invalid_params", /wait/],
    [{ wait_ms: "soon" }, "invalid_params", /wait_ms/],
    [{ kill_after_ms: NaN }, "invalid_params", /kill_after_ms/],
    [{ command: "echo \ud83e" }, "invalid_params", /command/],
    [{ pattern: "(" }, "invalid_params", /pattern/],
    [{ workspace: join(workspace, "absent") }, "invalid_params", /workspace/],
    [{ session: "nobody" }, "not_found", /nobody/],
    [{ command: "x".repeat(2 << 20) }, "limit", /command/],
    [{ command: "x".repeat(9 << 20) }, "limit", /8 MiB/],
  ];
  for (const [params, name, message] of cases) {
    await assert.rejects(agent.run({ workspace, command: "true", ...params }), { ...kind(name), message });
  }
  await assert.rejects(agent.call("nonsense", {}), { ...kind("method_not_found"), code: -32601 });
  assert.equal((await agent.run({ workspace, command: "echo fine" })).output, "fine\n");
  assert.deepEqual(states, []);
});

test("a denial runs nothing", async (t) => {
  const { client, workspace, answer } = testDaemon(t, CAUTIOUS);
  const call = client().run({ workspace, command: "touch made" });
  await Promise.all([answer("deny"), assert.rejects(call, { ...kind("denied"), code: 4 })]);
  assert.ok(!existsSync(join(workspace, "made")));
});

test("only a person can approve, and the repeated call then passes", async (t) => {
  const { client, workspace, person } = testDaemon(t, CAUTIOUS);
  const agent = client();
  const call = () => agent.run({ workspace, command: "touch made", approval_wait_ms: 0 });
  const { kind: name, approval } = await call().catch((error) => error);
  assert.equal(name, "approval_pending");
  await assert.rejects(agent.call("approval.resolve", { approval, decision: "allow" }), kind("forbidden"));
  await person.call("approval.resolve", { approval, decision: "allow" });
  assert.equal((await call()).exit_code, 0);
  assert.ok(existsSync(join(workspace, "made")));
});

test("an abort withdraws the approval request", async (t) => {
  const { client, workspace, waitForRequest, approvals } = testDaemon(t, CAUTIOUS);
  const abort = new AbortController();
  const call = client().run({ workspace, command: "touch made" }, { signal: abort.signal });
  await waitForRequest();
  abort.abort();
  await assert.rejects(call, kind("cancelled"));
  await until(async () => (await approvals()).length === 0);
  assert.ok(!existsSync(join(workspace, "made")));
});

test("an abort ends the wait and not the command", async (t) => {
  const { client, workspace, release } = testDaemon(t);
  const agent = client();
  const abort = new AbortController();
  const call = agent.run(
    { workspace, command: `${WAIT_FOR_RELEASE}; echo done`, until: "exit" },
    { signal: abort.signal },
  );
  const { session, run } = await until(async () => (await agent.list({ workspace })).sessions.find((row) => row.run));
  abort.abort();
  await assert.rejects(call, kind("cancelled"));
  release();
  assert.equal((await agent.read({ workspace, session, run, until: "exit", wait_ms: 30_000 })).output, "done\n");
});

test("a call that is already aborted is not sent", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  await assert.rejects(agent.run({ workspace, command: "true" }, { signal: AbortSignal.abort() }), kind("cancelled"));
  assert.deepEqual((await agent.history({ workspace })).runs, []);
});

test("pages add up to the whole, and the last has the exit code", async (t) => {
  const { client, workspace } = testDaemon(t);
  const pages = [];
  const command = "seq -f '%g é🦀' 20000; exit 7";
  for await (const page of client().stream({ workspace, command, max_bytes: 9001 })) pages.push(page);
  assert.equal(
    pages.map((page) => page.output).join(""),
    Array.from({ length: 20000 }, (_, n) => `${n + 1} é🦀\n`).join(""),
  );
  assert.equal(pages.at(-1).exit_code, 7);
});

test("every page of a stream is masked on request", async (t) => {
  const { client, workspace } = testDaemon(t);
  const params = { workspace, command: "seq 3000; echo $MY_TOKEN", env: { MY_TOKEN: "made-up-1234" }, max_bytes: 999 };
  let text = "";
  for await (const page of client().stream({ ...params, mask: true })) text += page.output;
  assert.match(text, /\n3000\n\[masked:MY_TOKEN:\w+\]\n$/);
});

test("a session's output is followed across commands until it ends", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  const { session } = await agent.create({ workspace });
  let text = "";
  const following = (async () => {
    for await (const page of agent.output({ workspace, session })) text += page.output;
  })();
  for (const command of ["echo one", "echo two"]) await agent.run({ workspace, session, command });
  await agent.close({ workspace, session });
  await following;
  assert.match(text, /^\$ echo one\none\n\$ echo two\ntwo\n/);
});

test("changes can be seen and undone, and a conflict names its files", async (t) => {
  const { client, workspace } = testDaemon(t);
  const agent = client();
  const { run, changes } = await agent.run({ workspace, command: "echo one > notes" });
  assert.deepEqual(changes, { total: 1, files: [{ path: "notes", change: "added" }] });
  assert.match((await agent.diff({ workspace, run })).patch, /\n\+one\n/);
  await agent.run({ workspace, command: "echo two > notes" });
  await assert.rejects(agent.undo({ workspace, run }), { kind: "conflict", paths: ["notes"] });
  await agent.undo({ workspace, since: run });
  assert.equal(existsSync(join(workspace, "notes")), false);
});
