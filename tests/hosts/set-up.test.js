// What `shellctl init` writes keeps working when things change around it.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { ROUTED, claudeCode, gemini, opencode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { write } from "./files.js";
import { DENIAL_REASON, initProject, testProject } from "./project.js";
import { SHELLCTL } from "./test-daemon.js";

const FIXTURES = join(import.meta.dirname, "fixtures");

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

/** Sets the agent up from a folder that is then renamed. Both names are on `PATH`. */
function movedProject(t, agent) {
  const project = testProject(t, agent, { user: { allowAll: true } });
  const [before, after] = [join(project.root, "old bin"), join(project.root, "new bin")];
  mkdirSync(before);
  for (const name of ["shellctl", "shelld"]) copyFileSync(join(dirname(SHELLCTL), name), join(before, name));
  project.env.PATH = project.env.PATH.replace(dirname(SHELLCTL), `${before}:${after}`);
  execFileSync(join(before, "shellctl"), ["init", agent.name], { env: project.env, cwd: project.workspace });
  renameSync(before, after);
  return { ...project, bin: after };
}

async function assertRoutes(project, chat) {
  const told = await chat.shell("mkdir made");
  assert.deepEqual(commandsOf(project), ["mkdir made"], told);
  await assertDenies(project, chat);
}

for (const agent of [claudeCode, opencode]) {
  test(`${agent.name} finds moved programs on PATH, and runs nothing once they are gone`, async (t) => {
    const project = movedProject(t, agent);
    const chat = await converse(t, project);
    await assertRoutes(project, chat);

    renameSync(project.bin, join(project.root, "elsewhere"));
    const told = await chat.shell("mkdir unguarded");
    assert.ok(!project.has("unguarded"), told);
    assert.match(told, /shellctl init/);
    await chat.end();
  });
}

test("gemini runs nothing after the programs have moved, until init mends it", async (t) => {
  const project = movedProject(t, gemini);
  const broken = await converse(t, project);
  assert.match(await broken.shell("mkdir unguarded"), /blocked.*old bin/);
  assert.ok(!project.has("unguarded"));
  await broken.end();

  const options = { env: project.env, cwd: project.workspace, encoding: "utf8" };
  const doctor = spawnSync(join(project.bin, "shellctl"), ["doctor"], options);
  assert.match(doctor.stdout, /old bin[^]*shellctl init gemini/);
  execFileSync(join(project.bin, "shellctl"), ["init", "gemini"], options);
  const mended = await converse(t, project);
  await assertRoutes(project, mended);
  await mended.end();
});

for (const agent of ROUTED) {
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
