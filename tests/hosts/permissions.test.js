// A command runs only if both shelld's policy and the agent's own permissions let it, and nobody is asked twice.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROUTED, claudeCode, opencode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { DENIAL_REASON, initProject } from "./project.js";

const ECHO_SCRIPT = join(import.meta.dirname, "fixtures/echo-server.js");
const ECHO_SERVER = { command: process.execPath, args: [ECHO_SCRIPT, "two words", "it's"] };
const HOOK = "if grep -q forbidden; then echo 'My hook says no' >&2; exit 2; fi";

async function assertRulesHold(t, project, chat) {
  await t.test("shelld's deny rule holds, and the model learns why", async () => {
    assert.match(await chat.shell("touch denied"), new RegExp(DENIAL_REASON));
    assert.ok(!project.has("denied"));
  });

  await t.test("shelld's ask rule keeps a command from running unasked", async () => {
    assert.match(await chat.shellRefusing("mkfifo asked"), /`mkfifo asked` needs approval|a person denied this/);
    assert.ok(!project.has("asked"));
  });
}

for (const agent of ROUTED) {
  test(`${agent.name} allows all but one program`, async (t) => {
    const user = { allowAll: true, deny: ["rmdir"], hook: HOOK, servers: { echo: ECHO_SERVER } };
    const project = initProject(t, agent, { profile: "cautious", user });
    mkdirSync(join(project.workspace, "kept"));
    const chat = await converse(t, project);

    await t.test("what only the profile would ask about runs with no request", async () => {
      await chat.shell("mkdir made");
      assert.ok(project.has("made"));
      assert.deepEqual(project.json("approvals").approvals, []);
      assert.equal(project.history().at(-1).exit_code, 0);
    });

    await t.test("its own denial holds", async () => {
      for (const command of ["rmdir kept", "echo first && rmdir kept"]) {
        assert.match(await chat.shell(command), /denied|prevents you/);
        assert.ok(project.has("kept"));
      }
    });

    await t.test("the user's own MCP server and hook run, and are not in the history", async () => {
      assert.match(await chat.call(agent.mcpTool("echo", "arguments"), {}), /two words\|it's/);
      // opencode has no hooks.
      if (agent !== opencode) {
        assert.match(await chat.shell("mkdir forbidden"), /My hook says no/);
        assert.ok(!project.has("forbidden"));
      }
      const commands = project.history().map((run) => run.command);
      assert.deepEqual(commands, ["mkdir made"]);
    });

    await assertRulesHold(t, project, chat);

    await t.test("allowing everything does not open the walls", async () => {
      project.setProfile("confined");
      const outside = join(project.home, "outside.txt");
      const told = await chat.shellRefusing(`echo settings > '${outside}'`);
      assert.ok(!existsSync(outside), told);
      await chat.shell("echo settings > inside.txt");
      assert.ok(project.has("inside.txt"));
    });

    await chat.end();
  });

  test(`${agent.name} allows a list of programs`, async (t) => {
    const project = initProject(t, agent, { user: { allow: ["mkdir", "touch", "mkfifo"] } });
    project.write("original", "");
    const chat = await converse(t, project);

    await t.test("a listed program runs in shelld", async () => {
      const told = await chat.shell("mkdir made");
      assert.ok(project.has("made"), told);
      assert.equal(project.history().at(-1).command, "mkdir made");
    });

    await t.test("another does not run, though shelld's policy allows it", async () => {
      for (const command of ["ln original link", "mkdir other && ln original link"]) {
        await chat.shell(command);
        assert.ok(!project.has("link"), command);
      }
    });

    await t.test("nor does it when the model names the launcher itself", async () => {
      const launcher = join(project.home, agent.launcher);
      assert.ok(existsSync(launcher));
      const flag = agent === claudeCode ? "" : "-c ";
      for (const command of [`exec ${launcher} ${flag}'ln original link'`, "exec ln original link"]) {
        const told = await chat.shellRefusing(command);
        assert.ok(!project.has("link"), `${command}: ${told}`);
      }
    });

    await assertRulesHold(t, project, chat);
    await chat.end();
  });
}
