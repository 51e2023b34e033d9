import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Has a mock model call one tool, and gives what the model is then shown. */
export async function callTool(tools, toolName, input, abortSignal) {
  let shown;
  const model = new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      shown = prompt.findLast((message) => message.role === "tool")?.content[0].output;
      const part = shown
        ? { type: "text", text: "done" }
        : { type: "tool-call", toolCallId: "1", toolName, input: JSON.stringify(input) };
      abortSignal?.throwIfAborted();
      return { content: [part], finishReason: { unified: shown ? "stop" : "tool-calls" }, usage, warnings: [] };
    },
  });
  await generateText({ model, tools, prompt: "Go.", stopWhen: stepCountIs(2), abortSignal });
  return shown.type === "json" ? shown.value : { thrown: shown.value };
}
