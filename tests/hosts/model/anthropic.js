// Anthropic's Messages API, which Claude Code speaks.

function reply(id, block, delta, stopReason) {
  const usage = { input_tokens: 10, output_tokens: 10 };
  return [
    { type: "message_start", message: { id, type: "message", role: "assistant", model: "script", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: stopReason }, usage },
    { type: "message_stop" },
  ];
}

export const anthropic = {
  toolNames: (request) => request.tools.filter((tool) => !tool.defer_loading).map((tool) => tool.name),

  result(request, id) {
    const blocks = request.messages.flatMap((message) => message.content);
    return blocks.find((block) => block.tool_use_id === id)?.content;
  },

  call(id, name, args) {
    const delta = { type: "input_json_delta", partial_json: JSON.stringify(args) };
    return reply(`msg_${id}`, { type: "tool_use", id, name, input: {} }, delta, "tool_use");
  },

  say: (text) => reply("msg_text", { type: "text", text: "" }, { type: "text_delta", text }, "end_turn"),
};
