// With a person at hand: one question where either the agent or the policy wants one, and none where walls suffice.

import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROUTED, opencode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { initProject } from "./project.js";

const YES = { agrees: true, questions: 1, runs: true };
const NO = { agrees: false, questions: 1, runs: false };
const UNASKED = { agrees: false, questions: 0, runs: true };

async function attendedChat(t, agent, profile) {
  const project = initProject(t, agent, { profile, user: { isPresent: true, deny: ["rmdir"] } });
  project.write("build.sh", 'echo built > "$1"\n');
  const chat = await converse(t, project);

  /** Runs a command that makes `file`. The questions of the agent and of shelld count alike. */
  async function assertOutcome(command, file, { agrees, questions, runs }) {
    const outcome = await chat.shellWithAnswer(command, agrees);
    const actual = { questions: outcome.questions.length, runs: project.has(file) };
    assert.deepEqual(actual, { questions, runs }, JSON.stringify({ command, actual, ...outcome }, null, 2));
    if (runs) assert.equal(project.history().at(-1).command, command);
    return outcome.questions;
  }

  return { project, chat, assertOutcome };
}

for (const agent of ROUTED) {
  test(`${agent.name} with a person to ask`, async (t) => {
    const { project, chat, assertOutcome } = await attendedChat(t, agent, "cautious");

    await t.test("one yes is enough for what the profile asks about", async () => {
      await assertOutcome("sh build.sh first", "first", YES);
    });

    await t.test("the model gets the output and the exit code", async () => {
      const { told } = await chat.shellWithAnswer("sh -c 'echo $((6 * 7)); exit 23'", true);
      assert.match(told, /^(Output: )?42$/m);
      assert.match(told, /code:? 23\b/i);
    });

    await t.test("one yes is enough for what a rule asks about, and holds for one call", async () => {
      await assertOutcome("mkfifo pipe", "pipe", YES);
      rmSync(join(project.workspace, "pipe"));
      await assertOutcome("mkfifo pipe", "pipe", NO);
    });

    await t.test("a yes does not lift a deny rule", async () => {
      await chat.shellWithAnswer("touch denied", true);
      assert.ok(!project.has("denied"));
    });

    project.setProfile("open");

    await t.test("the agent still asks about what the policy allows", async () => {
      const [question] = await assertOutcome("sh build.sh second", "second", NO);
      assert.equal(question.from, agent.name);
    });

    // opencode has no reads of its own that it lets through.
    if (agent === opencode) return;
    await t.test("there is no new question about a plain read", async () => {
      for (const command of ["ls", "git status"]) {
        const { told, questions } = await chat.shellWithAnswer(command, false);
        assert.deepEqual(questions, [], command);
        assert.match(told, /build\.sh/);
      }
    });
  });

  test(`${agent.name} with a person to ask, in a confined workspace`, async (t) => {
    const { project, chat, assertOutcome } = await attendedChat(t, agent, "confined");

    await t.test("nobody is asked about what the walls hold", async () => {
      await assertOutcome("sh build.sh first", "first", UNASKED);
      await assertOutcome('echo "$(sh build.sh second)" | cat > log.txt', "second", UNASKED);
    });

    await t.test("the agent's own denial holds", async () => {
      mkdirSync(join(project.workspace, "kept"));
      for (const command of ["rmdir kept", "sh build.sh third && rmdir kept"]) {
        assert.match((await chat.shellWithAnswer(command, true)).told, /denied|prevents you/);
        assert.ok(project.has("kept"), command);
      }
    });

    await t.test("a rule still asks, once", async () => {
      await assertOutcome("mkfifo refused", "refused", NO);
      await assertOutcome("mkfifo pipe", "pipe", YES);
    });

    await t.test("a write outside takes one yes", async () => {
      const writeTo = (name) => `echo settings > ${join(project.home, name)}`;
      await assertOutcome(writeTo("refused.txt"), "../home/refused.txt", NO);
      await assertOutcome(writeTo("outside.txt"), "../home/outside.txt", YES);
    });
  });
}
