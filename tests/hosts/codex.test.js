// Codex keeps its own shell, which shelld's hook guards once the user has trusted it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";

import { codex } from "./agents/index.js";
import { converse, offlineProgram } from "./conversation.js";
import { DENIAL_REASON, initProject } from "./project.js";
import { WAIT_TIMEOUT_MS } from "./test-daemon.js";

async function listHooks({ env, workspace }) {
  const options = { env, cwd: workspace, stdio: ["pipe", "pipe", "ignore"], timeout: WAIT_TIMEOUT_MS };
  const server = spawn(offlineProgram(codex), ["app-server"], options);
  const exited = once(server, "exit");
  const send = (message) => server.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: "start", method: "initialize", params: { clientInfo: { name: "test", version: "1" } } });
  for await (const line of createInterface(server.stdout)) {
    const { id, result } = JSON.parse(line);
    if (id === "start") send({ id: "list", method: "hooks/list", params: { cwds: [workspace] } });
    if (id !== "list") continue;
    server.stdin.end();
    await exited;
    assert.deepEqual(result.data[0].errors, []);
    return result.data[0].hooks;
  }
  assert.fail("Codex did not list its hooks");
}

/** Saves what Codex saves when the user trusts each hook with `/hooks`. */
async function trustHooks(project) {
  for (const { key, currentHash } of await listHooks(project)) {
    const entry = `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`;
    appendFileSync(join(project.home, ".codex/config.toml"), entry);
  }
}

test("codex skips a hook that is not trusted, and doctor says so", async (t) => {
  const project = initProject(t, codex, { user: { allowAll: true } });
  assert.match(project.cli("doctor"), /^warn +agents +Codex.*trust.*\n.*\/hooks/m);
  const chat = await converse(t, project);
  await chat.shell("touch unguarded");
  await chat.end();
  assert.ok(project.has("unguarded"));
});

test("codex obeys a trusted hook, also after a second init", async (t) => {
  const project = initProject(t, codex, { user: { allowAll: true } });
  await trustHooks(project);
  project.cli("init", "codex");
  assert.match(project.cli("doctor"), /^ok +agents +Codex/m);
  const chat = await converse(t, project);

  await chat.shell("mkdir made");
  assert.match(await chat.shell("touch denied"), new RegExp(DENIAL_REASON));
  assert.match(await chat.shell("mkfifo asked"), /approv/);
  await chat.end();
  assert.deepEqual(["made", "denied", "asked"].filter(project.has), ["made"]);
});
