import { write } from "../files.js";
import { jsonLines } from "../json-lines.js";
import { anthropic } from "../model/anthropic.js";

const ALL_TOOLS = ["Bash", "mcp__echo", "mcp__shelld"];
const STREAMS = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];

function attend(child, { prompt, ask }) {
  const { send, onMessage } = jsonLines(child);
  onMessage(({ request, request_id }) => {
    if (request?.subtype !== "can_use_tool") return;
    const yes = { behavior: "allow", updatedInput: request.input };
    const response = ask(request) ? yes : { behavior: "deny", message: "The user said no." };
    send({ type: "control_response", response: { subtype: "success", request_id, response } });
  });
  send({ type: "user", message: { role: "user", content: prompt } });
}

export const claudeCode = {
  name: "claude-code",
  program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
  launcher: ".claude/shelld/shell",
  api: anthropic,
  shellCall: (command) => ["Bash", { command }],
  backgroundFlag: "run_in_background",
  mcpTool: (server, tool) => `mcp__${server}__${tool}`,

  configure(home, { allowAll, allow = [], deny = [], hook, servers }) {
    const pattern = (program) => `Bash(${program}:*)`;
    const permissions = { allow: allowAll ? ALL_TOOLS : allow.map(pattern), deny: deny.map(pattern) };
    const hooks = hook && { PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: hook }] }] };
    write(home, ".claude/settings.json", { permissions, hooks });
    write(home, ".claude.json", { mcpServers: servers });
  },

  launch({ url, prompt, user }) {
    const env = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "none", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" };
    // By default, a command that reaches its timeout goes on in the background.
    if (user.timeoutSeconds) env.CLAUDE_CODE_DISABLE_BACKGROUND_TASKS = "1";
    // Root may bypass permissions only in a sandbox.
    if (user.mode === "bypassPermissions") env.IS_SANDBOX = "1";
    const input = user.isPresent ? [...STREAMS, "--permission-prompt-tool", "stdio"] : [prompt];
    return { args: ["--permission-mode", user.mode ?? "default", "-p", ...input], env };
  },

  attend,
};
