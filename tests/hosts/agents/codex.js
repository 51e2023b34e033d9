import { write } from "../files.js";
import { openaiResponses } from "../model/openai-responses.js";

const SETTINGS = `check_for_update_on_startup = false
model = "script"

[analytics]
enabled = false

[features]
apps = false
plugins = false
`;

export const codex = {
  name: "codex",
  program: ".bin/codex",
  api: openaiResponses,
  shellCall: (cmd) => ["exec_command", { cmd }],
  mcpTool: (server, tool) => `mcp__${server}/${tool}`,

  configure: (home) => write(home, ".codex/config.toml", SETTINGS),

  launch({ url, prompt, user }) {
    const provider = `model_providers.local={ name = "local", base_url = "${url}/v1", wire_api = "responses" }`;
    const sandbox = user.allowAll ? ["--sandbox", "danger-full-access"] : [];
    return { args: ["exec", "-c", provider, "-c", "model_provider=local", ...sandbox, prompt], env: {} };
  },
};
