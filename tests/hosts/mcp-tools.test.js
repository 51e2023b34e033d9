// After `shellctl init` alone, every agent shows the model shelld's MCP tools and lets it call them.

import assert from "node:assert/strict";
import { test } from "node:test";

import { ROUTED, claudeCode, codex } from "./agents/index.js";
import { converse } from "./conversation.js";
import { initProject } from "./project.js";

const VERBS = ["close", "create", "diff", "interrupt", "list", "read", "run", "search", "send", "undo"];

for (const agent of [...ROUTED, codex]) {
  test(`${agent.name} has the terminal tools`, async (t) => {
    // Claude Code asks about each MCP tool until the user allows it, which `init` leaves to them.
    const project = initProject(t, agent, { user: { allowAll: agent === claudeCode } });
    project.env.SSH_AUTH_SOCK = "/made/up/socket";
    project.env.FAVOURITE_COLOUR = "green";
    const chat = await converse(t, project);

    await t.test("the model sees them at once", () => {
      const missing = VERBS.filter((verb) => !chat.toolNames().includes(agent.mcpTool("shelld", `terminal_${verb}`)));
      assert.deepEqual(missing, []);
    });

    await t.test("a command has the user's variables", async () => {
      const valueOf = (name) => chat.terminal("run", { command: `printenv ${name}` });
      assert.match(await valueOf("SSH_AUTH_SOCK"), /\/made\/up\/socket\n\[exit code 0/);
      assert.match(await valueOf("FAVOURITE_COLOUR"), /green\n\[exit code 0/);
    });

    await t.test("a session answers a prompt, meets a denial and closes", async () => {
      const session = "main";
      const prompt = "read -p 'Go on? ' answer; echo got $answer";
      assert.match(await chat.terminal("create", { name: session }), /session main is idle/);
      assert.match(await chat.terminal("run", { session, command: prompt }), /Go on\? \n.*waiting for input/);
      assert.match(await chat.terminal("send", { session, text: "yes" }), /got yes\n\[exit code 0/);
      assert.match(await chat.terminal("run", { session, command: "touch denied" }), /the policy denies this/);
      assert.match(await chat.terminal("close", { session }), /session main is closed/);
      assert.ok(!project.has("denied"));
      const [answered, denied] = project.history().slice(-2);
      assert.deepEqual([answered.exit_code, denied.status], [0, "denied"]);
      assert.match(answered.client, new RegExp(`^mcp:${agent.name}`));
    });

    await chat.end();
  });
}
