// Background jobs, timeouts and cancellation.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { ROUTED, claudeCode, opencode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { initProject } from "./project.js";
import { eventually } from "./test-daemon.js";

// The script gives up when the test has removed the workspace, so that a failed test leaves no process behind.
// It keeps printing its second argument, which holds off Gemini's timeout.
const JOB = `echo $$ > "$1.tmp" && mv "$1.tmp" "$1.pid"
while [ -e job.sh ] && [ ! -e "$1.go" ]; do
    sleep 0.1
    printf %s "$2"
done
echo > "$1.done"
`;
const TIMEOUT_SECONDS = 4;

function isAlive(pid) {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}

function jobProject(t, agent, user) {
  const project = initProject(t, agent, { user: { allowAll: true, ...user } });
  project.write("job.sh", JOB);
  const started = (name) => eventually(`the start of ${name}`, () => project.has(`${name}.pid`));
  const runOf = (name) => project.history().find((run) => run.command.includes(`job.sh ${name}`));
  return {
    ...project,
    started,
    runOf,

    async finish(name) {
      await started(name);
      project.write(`${name}.go`, "");
      await eventually(`the end of ${name}`, () => project.has(`${name}.done`));
    },

    async stopped(name) {
      const pid = Number(project.read(`${name}.pid`));
      await eventually(`the process of ${name} to go`, () => !isAlive(pid));
      await eventually(`the run of ${name} to end`, () => runOf(name).status !== "running");
      assert.ok(!project.has(`${name}.done`));
    },
  };
}

async function assertKeepsJobs(t, project, chat) {
  const { agent } = project;

  await t.test("a job that lets go of the output outlives its call", async () => {
    await chat.shell("sh job.sh quiet >/dev/null 2>&1 &");
    await chat.shell("echo another call");
    await project.finish("quiet");
  });

  if (agent === claudeCode) {
    await t.test("a job that holds the output outlives its call too", async () => {
      await chat.shell("sh job.sh holding &");
      await project.finish("holding");
    });

    await t.test("a command goes on after its timeout", async () => {
      assert.match(await chat.shell("sh job.sh slow", { timeout: 1000 }), /background/);
      await project.finish("slow");
    });
  } else {
    await t.test("a job that holds the output is waited for", async () => {
      assert.match(await chat.shell("(sleep 1; echo la''te) & echo early"), /early\nlate/);
    });
  }

  if (agent.backgroundFlag) {
    await t.test("the background flag returns while the command runs", async () => {
      await chat.shell("sh job.sh flagged .", { [agent.backgroundFlag]: true });
      await project.started("flagged");
      assert.equal(project.runOf("flagged").status, "running");
      await project.finish("flagged");
      await eventually("its exit code", () => project.runOf("flagged").exit_code === 0);
    });
  }
}

async function assertStopsCommands(t, project, chat) {
  const { agent } = project;

  await t.test("a command and its children stop at its timeout", async () => {
    // Gemini takes the timeout from its settings, and the others from the call.
    const timeout = [claudeCode, opencode].includes(agent) && { timeout: TIMEOUT_SECONDS * 1000 };
    assert.match(await chat.shell("sh job.sh slow; echo after", timeout), /timed out|timeout/i);
    await project.stopped("slow");
  });

  // opencode leaves its command running when it is interrupted.
  if (agent === opencode) return;
  await t.test("they stop when the user interrupts the agent", async () => {
    await chat.interruptDuring("sh job.sh busy .; echo after", () => project.started("busy"));
    await project.stopped("busy");
  });
}

// Claude Code stops a command at its timeout only if it has no background tasks.
test("claude-code keeps background jobs", async (t) => {
  const project = jobProject(t, claudeCode);
  await assertKeepsJobs(t, project, await converse(t, project));
});

for (const agent of ROUTED) {
  test(`${agent.name} with jobs and a timeout`, async (t) => {
    const project = jobProject(t, agent, { timeoutSeconds: TIMEOUT_SECONDS });
    const chat = await converse(t, project);
    if (agent !== claudeCode) await assertKeepsJobs(t, project, chat);
    await assertStopsCommands(t, project, chat);
  });
}
