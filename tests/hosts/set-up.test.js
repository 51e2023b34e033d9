// What `shellctl init` writes lives beside the user's own settings, and keeps working when things change around it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { ROUTED, opencode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { write } from "./files.js";
import { DENIAL_REASON, initProject, testProject } from "./project.js";
import { SHELLCTL } from "./test-daemon.js";

const FIXTURES = join(import.meta.dirname, "fixtures");
const ECHO_SERVER = { command: process.execPath, args: [join(FIXTURES, "echo-server.js"), "two words", "it's"] };
const HOOK = "if grep -q forbidden; then echo 'My hook says no' >&2; exit 2; fi";

const commandsOf = (project) => project.history().map((run) => run.command);

async function assertDenies(project, chat) {
  assert.match(await chat.shell("touch denied"), new RegExp(DENIAL_REASON));
  assert.ok(!project.has("denied"));
}

async function assertKeepsToHookAndMcp(t, project) {
  const chat = await converse(t, project);
  await chat.shell("mkdir made");
  assert.ok(project.has("made"));
  assert.deepEqual(commandsOf(project), []);
  assert.match(await chat.terminal("run", { command: "echo $((6 * 7))" }), /42\n\[exit code 0/);
  if (project.agent !== opencode) {
    await assertDenies(project, chat);
    // Nobody can answer here, and the agent must not wait for an answer.
    assert.match(await chat.shell("mkfifo asked"), /mkfifo/);
    assert.ok(!project.has("asked"));
  }
  await chat.end();
}

/** Adds what the last release's `init` wrote to the user's settings. */
function installReleased({ agent, home }) {
  const fixture = readFileSync(join(FIXTURES, "released", `${agent.name}.json`), "utf8");
  const files = JSON.parse(fixture.replaceAll("@SHELLCTL@", SHELLCTL));
  for (const [name, settings] of Object.entries(files)) {
    const path = join(home, name);
    const own = existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
    write(home, name, { ...own, ...settings });
  }
}

for (const agent of ROUTED) {
  test(`${agent.name} keeps the user's own hook and MCP server`, async (t) => {
    const project = initProject(t, agent, { user: { allowAll: true, hook: HOOK, servers: { echo: ECHO_SERVER } } });
    const chat = await converse(t, project);
    assert.match(await chat.call(agent.mcpTool("echo", "arguments"), {}), /two words\|it's/);
    await chat.shell("mkdir made");
    assert.ok(project.has("made"));
    if (agent !== opencode) {
      assert.match(await chat.shell("mkdir forbidden"), /My hook says no/);
      assert.ok(!project.has("forbidden"));
    }
    await chat.end();
    assert.deepEqual(commandsOf(project), ["mkdir made"]);
  });

  test(`${agent.name} still runs its commands in shelld after the programs have moved`, async (t) => {
    const project = testProject(t, agent, { user: { allowAll: true } });
    const [before, after] = [join(project.root, "old bin"), join(project.root, "new bin")];
    mkdirSync(before);
    for (const name of ["shellctl", "shelld"]) copyFileSync(join(dirname(SHELLCTL), name), join(before, name));
    project.env.PATH = project.env.PATH.replace(dirname(SHELLCTL), `${before}:${after}`);
    execFileSync(join(before, "shellctl"), ["init", agent.name], { env: project.env, cwd: project.workspace });
    renameSync(before, after);

    const chat = await converse(t, project);
    const told = await chat.shell("mkdir made");
    assert.deepEqual(commandsOf(project), ["mkdir made"], told);
    await assertDenies(project, chat);

    await t.test("and runs nothing once they are gone", async () => {
      renameSync(after, join(project.root, "not on the path"));
      const refusal = await chat.shell("mkdir unguarded");
      assert.ok(!project.has("unguarded"), refusal);
      assert.match(refusal, /shellctl init/);
    });

    await chat.end();
  });

  test(`${agent.name} works with the last release's set-up`, async (t) => {
    const project = testProject(t, agent, { user: { allowAll: true } });
    installReleased(project);
    await assertKeepsToHookAndMcp(t, project);
  });

  test(`${agent.name} keeps to the hook and MCP after init --no-route`, async (t) => {
    const project = initProject(t, agent, { user: { allowAll: true } });
    project.cli("init", agent.name, "--no-route");
    await assertKeepsToHookAndMcp(t, project);
  });
}
