// OpenAI's Chat Completions API, which opencode speaks.

const reply = (delta, reason) => [{ id: "script", choices: [{ index: 0, delta, finish_reason: reason }] }];

export const openaiChat = {
  toolNames: (request) => request.tools.map((tool) => tool.function.name),

  result: (request, id) => request.messages.find((message) => message.tool_call_id === id)?.content,

  call(id, name, args) {
    const call = { index: 0, id, type: "function", function: { name, arguments: JSON.stringify(args) } };
    return reply({ tool_calls: [call] }, "tool_calls");
  },

  say: (text) => reply({ content: text }, "stop"),
};
