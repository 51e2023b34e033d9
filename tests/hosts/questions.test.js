// With a person at hand: one question where either the agent or the policy wants one, and none where walls suffice.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROUTED } from "./agents/index.js";
import { converse } from "./conversation.js";
import { initProject } from "./project.js";

for (const agent of ROUTED) {
  test(`${agent.name} with a person to ask`, async (t) => {
    const project = initProject(t, agent, { profile: "cautious", user: { isPresent: true } });
    project.write("build.sh", 'echo built > "$1"\n');
    const chat = await converse(t, project);

    /** Runs a command that makes `file`, and checks how often the agent asked and that shelld did not. */
    async function assertOutcome(command, file, { agrees, questions, runs }) {
      const outcome = await chat.shellWithAnswer(command, agrees);
      const actual = {
        questions: outcome.questions.length,
        runs: project.has(file),
        waitingInShelld: project.json("approvals").approvals.length,
      };
      const expected = { questions, runs, waitingInShelld: 0 };
      assert.deepEqual(actual, expected, `${command}: ${JSON.stringify({ actual, ...outcome }, null, 2)}`);
      if (runs) assert.equal(project.history().at(-1).command, command);
    }
    const YES = { agrees: true, questions: 1, runs: true };
    const NO = { agrees: false, questions: 1, runs: false };
    const UNASKED = { agrees: false, questions: 0, runs: true };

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
      await assertOutcome("sh build.sh second", "second", NO);
    });

    project.setProfile("confined");

    await t.test("inside the walls nobody is asked", async () => {
      await assertOutcome("sh build.sh third", "third", UNASKED);
      await assertOutcome('echo "$(sh build.sh fourth)" | cat > log.txt', "fourth", UNASKED);
    });

    await t.test("inside the walls a rule still asks, once", async () => {
      await assertOutcome("mkfifo walled", "walled", NO);
      await assertOutcome("mkfifo walled", "walled", YES);
    });

    await t.test("a write outside the walls takes one yes", async () => {
      const outside = "../home/outside.txt";
      const command = `echo settings > ${join(project.workspace, outside)}`;
      await assertOutcome(command, outside, NO);
      await assertOutcome(command, outside, YES);
    });
  });
}
