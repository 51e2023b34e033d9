// An agent that may look but not touch, with bashkit's tools and live terminals. Needs ai, zod and bashkit.

import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { createAgentTools } from "bashkit";
import { connect } from "shelld";
import { terminalTools } from "shelld/ai";
import { createSandbox } from "shelld/bashkit";

const client = await connect({ name: "planner" });
const sandbox = await createSandbox(client, { readOnly: true });
const tools = { ...(await createAgentTools(sandbox)).tools, ...terminalTools(client, { readOnly: true }) };

// A script stands in for your provider's model, so that this runs without a key.
const script = [
  ["Bash", { command: "echo hello" }],
  ["Write", { file_path: "plan.md", content: "Not yet." }],
  ["terminal_run", { command: "echo from a terminal" }],
].map(([toolName, input]) => ({ type: "tool-call", toolCallId: toolName, toolName, input: JSON.stringify(input) }));
const model = new MockLanguageModelV3({
  doGenerate: async () => ({
    content: script.splice(0, 1),
    finishReason: { unified: "tool-calls" },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});

const { steps } = await generateText({ model, tools, prompt: "Look around.", stopWhen: stepCountIs(3) });
for (const { toolName, output } of steps.flatMap((step) => step.toolResults)) {
  console.log(`${toolName}: ${(output.error ?? output.stdout ?? output.output).trim()}`);
}
await sandbox.destroy();
