// `shellctl mcp` through the official TypeScript client.

import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema, ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

import { SHELLCTL, eventually, testDaemon } from "./test-daemon.js";

const WAIT_FOR_GO = "until [ -e go ]; do sleep .02; done; echo finished";

async function connect(t, capabilities = {}) {
  const daemon = testDaemon(t);
  const client = new Client({ name: "npm-sdk", version: "1" }, { capabilities });
  const server = { command: SHELLCTL, args: ["mcp"], env: daemon.env, cwd: daemon.workspace };
  await client.connect(new StdioClientTransport(server));
  t.after(() => client.close());
  const call = async (verb, args, options) => {
    const result = await client.callTool({ name: `terminal_${verb}`, arguments: args }, undefined, options);
    return (result.isError ? "error: " : "") + result.content[0].text;
  };
  return { daemon, client, call };
}

test("a session answers a prompt and outlives a restart of the daemon", async (t) => {
  const { daemon, client, call } = await connect(t);
  assert.ok((await client.listTools()).tools.some((tool) => tool.name === "terminal_run"));
  await call("create", { name: "main" });
  assert.match(await call("run", { session: "main", command: "read -p 'Name? ' name" }), /waiting for input/);
  assert.match(await call("send", { session: "main", text: "Ada" }), /exit code 0/);
  const before = daemon.json("daemon", "status").pid;
  daemon.cli("daemon", "restart");
  assert.notEqual(daemon.json("daemon", "status").pid, before);
  assert.match(await call("run", { session: "main", command: "echo hello $name" }), /^hello Ada\n/);
  await call("close", { session: "main" });
  assert.match(await call("list", {}), /no sessions/);
});

for (const [action, result, isMade] of [
  ["accept", /^\[exit code 0; run \w+ changed 1 file/, true],
  ["decline", /^error: .*Nothing has run/s, false],
]) {
  test(`the user may ${action} a command`, async (t) => {
    const { daemon, client, call } = await connect(t, { elicitation: {} });
    const shown = [];
    client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
      shown.push(params.message);
      return isMade ? { action, content: { scope: "once" } } : { action };
    });
    assert.match(await call("run", { command: "mkdir made" }), result);
    assert.equal(existsSync(join(daemon.workspace, "made")), isMade);
    assert.equal(shown.length, 1);
    assert.match(shown[0], /mkdir made/);
  });
}

test("a long wait reports progress", async (t) => {
  const { daemon, call } = await connect(t);
  const onprogress = () => writeFileSync(join(daemon.workspace, "go"), "");
  assert.equal(await call("run", { command: WAIT_FOR_GO }, { onprogress }), "finished\n[exit code 0]");
});

test("a cancellation withdraws a request, and stops no command", async (t) => {
  const { daemon, call } = await connect(t);
  const cancelWhen = async (args, condition) => {
    const controller = new AbortController();
    const pending = call("run", args, { signal: controller.signal });
    await eventually("the call to wait", condition);
    controller.abort();
    await assert.rejects(pending);
  };
  const requests = () => daemon.json("approvals").approvals.length;
  await call("create", { name: "main" });
  await cancelWhen({ command: "mkdir made" }, () => requests() === 1);
  await eventually("the request to go", () => requests() === 0);
  await cancelWhen(
    { session: "main", command: WAIT_FOR_GO },
    () => daemon.json("list").sessions[0].state === "running",
  );
  assert.match(await call("read", { session: "main" }), /still running/);
  writeFileSync(join(daemon.workspace, "go"), "");
  assert.match(await call("read", { session: "main", until: "exit" }), /finished\n\[exit code 0/);
});

test("the workspace follows the roots", async (t) => {
  const { daemon, client, call } = await connect(t, { roots: { listChanged: true } });
  let root;
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
  for (const name of ["first root", "zweite é#"]) {
    root = join(daemon.root, name);
    mkdirSync(root);
    await client.sendRootsListChanged();
    assert.equal(await call("run", { command: "pwd" }), `${root}\n[exit code 0]`);
  }
});
