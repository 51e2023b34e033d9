// The editor's side of the Agent Client Protocol, through which opencode puts questions to a person.

import { jsonLines } from "../json-lines.js";

export function attendOverAcp(child, { prompt, workspace, ask }) {
  const { send, onMessage } = jsonLines(child);
  const request = (method, params) => send({ jsonrpc: "2.0", id: method, method, params });

  function answer({ id, params }) {
    const kind = ask(params.toolCall) ? "allow_once" : "reject_once";
    const { optionId } = params.options.find((option) => option.kind === kind);
    send({ jsonrpc: "2.0", id, result: { outcome: { outcome: "selected", optionId } } });
  }

  onMessage((message) => {
    if (message.method === "session/request_permission") answer(message);
    if (!message.result) return;
    if (message.id === "initialize") request("session/new", { cwd: workspace, mcpServers: [] });
    if (message.id === "session/new") {
      request("session/prompt", { sessionId: message.result.sessionId, prompt: [{ type: "text", text: prompt }] });
    }
  });
  request("initialize", { protocolVersion: 1, clientCapabilities: {} });
}
