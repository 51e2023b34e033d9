// Google's generateContent API, which Gemini CLI speaks.

const reply = (part) => [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];

export const google = {
  toolNames: (request) => request.tools.flatMap((tool) => tool.functionDeclarations ?? []).map((tool) => tool.name),

  result(request, id) {
    const results = request.contents.flatMap((turn) => turn.parts).map((part) => part.functionResponse);
    const response = results.find((result) => result?.id.endsWith(id))?.response;
    return response && Object.values(response).join("\n");
  },

  call: (id, name, args) => reply({ functionCall: { id, name, args } }),

  say: (text) => reply({ text }),
};
