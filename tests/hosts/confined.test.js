// In a confined workspace an agent's own commands run inside the walls, and the agent needs no permission for them.

import assert from "node:assert/strict";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { ROUTED, claudeCode } from "./agents/index.js";
import { converse } from "./conversation.js";
import { DENIAL_REASON, initProject } from "./project.js";

const VARIABLE_SECRET = "made-up-7c1e9a40b2d85f36";
const FILE_SECRET = "made-up-e83b5d17a6c2409f";

for (const agent of ROUTED) {
  test(`${agent.name} in a confined workspace`, async (t) => {
    const project = initProject(t, agent, { profile: "confined", user: { deny: ["rmdir"] } });
    const outside = join(project.home, "outside.txt");
    project.env.DEPLOY_TOKEN = VARIABLE_SECRET;
    project.write(".env", `DATABASE_PASSWORD=${FILE_SECRET}\n`);
    project.write("notes.md", "Worth keeping.\n");
    project.write("install.sh", `echo settings > '${outside}'\n`);
    project.write("debug.sh", 'echo "token: $DEPLOY_TOKEN"\ncat .env\necho end of report\n');
    project.write("build.log", `connecting with ${FILE_SECRET} as password\n`);
    mkdirSync(join(project.workspace, "kept"));
    const chat = await converse(t, project);

    await t.test("a script's write outside is blocked and explained", async () => {
      const told = await chat.shell("sh install.sh");
      assert.ok(!existsSync(outside));
      assert.match(told, /^shellctl: the walls blocked.*outside\.txt/m);
    });

    await t.test("a deleted file comes back with undo", async () => {
      const told = await chat.shell("rm notes.md");
      assert.ok(!project.has("notes.md"), told);
      project.cli("undo");
      assert.equal(project.read("notes.md"), "Worth keeping.\n");
    });

    await t.test("secrets reach the model in no request", async () => {
      assert.match(await chat.shell("sh debug.sh"), /token: \[masked:DEPLOY_TOKEN:[^]*end of report/);
      assert.match(await chat.shell("cat build.log"), /connecting with \[masked:DATABASE_PASSWORD:/);
      await chat.shellRefusing("cat .env");
      for (const secret of [VARIABLE_SECRET, FILE_SECRET]) {
        assert.ok(!chat.received.some((request) => request.includes(secret)), secret);
      }
    });

    await t.test("a command that has to go outside does not run without a person", async () => {
      await chat.shellRefusing(`echo settings > '${outside}'`);
      assert.ok(!existsSync(outside));
    });

    await t.test("the agent's own denial holds, and so do shelld's rules", async () => {
      assert.match(await chat.shell("rmdir kept"), /denied|prevents you/);
      assert.match(await chat.shell("touch denied"), new RegExp(DENIAL_REASON));
      await chat.shellRefusing("mkfifo asked");
      assert.deepEqual(["kept", "denied", "asked"].filter(project.has), ["kept"]);
    });

    await chat.end();
  });
}

for (const mode of ["acceptEdits", "auto", "bypassPermissions", "dontAsk"]) {
  test(`claude-code in ${mode} mode does not answer for a person`, async (t) => {
    const project = initProject(t, claudeCode, { profile: "confined", user: { mode, deny: ["rmdir"] } });
    const outside = join(project.home, "outside.txt");
    mkdirSync(join(project.workspace, "kept"));
    const chat = await converse(t, project);

    const told = await chat.shellRefusing(`echo settings > '${outside}'`);
    assert.ok(!existsSync(outside), told);
    for (const command of ["mkfifo asked", "touch denied", "rmdir kept", "mkdir made"])
      await chat.shellRefusing(command);
    assert.deepEqual(["asked", "denied", "kept", "made"].filter(project.has), ["kept", "made"]);
    await chat.end();
  });
}
