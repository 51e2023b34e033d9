// OpenAI's Responses API, which Codex speaks. The tests name a tool in a namespace as `NAMESPACE/TOOL`.

const reply = (item) => [
  { type: "response.output_item.done", item },
  { type: "response.completed", response: { id: "script" } },
];

function namesOf(tool) {
  if (tool.type !== "namespace") return [tool.name];
  return tool.tools.filter((member) => !member.defer_loading).map((member) => `${tool.name}/${member.name}`);
}

export const openaiResponses = {
  toolNames: (request) => request.tools.flatMap(namesOf),

  result: (request, id) => request.input.find((item) => item.call_id === id && "output" in item)?.output,

  call(id, fullName, args) {
    const [name, namespace] = fullName.split("/").reverse();
    return reply({ type: "function_call", call_id: id, namespace, name, arguments: JSON.stringify(args) });
  },

  say: (text) => reply({ type: "message", role: "assistant", content: [{ type: "output_text", text }] }),
};
