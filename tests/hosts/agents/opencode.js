import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { write } from "../files.js";
import { openaiChat } from "../model/openai-chat.js";
import { attendOverAcp } from "./acp.js";

const DOWNLOADS = ["AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"];

/** opencode installs its plugin package unless these files say that it is there. */
function skipPluginInstall(folder) {
  const manifest = { dependencies: { "@opencode-ai/plugin": "*" } };
  write(folder, "package.json", manifest);
  write(folder, "package-lock.json", { packages: { "": manifest } });
  mkdirSync(join(folder, "node_modules"));
}

/** Unlike the others, opencode asks only if it is told to. Of several patterns, the last that matches decides. */
function permission({ allowAll, allow = [], deny = [] }) {
  const bash = allowAll ? {} : { "*": "ask" };
  for (const program of allow) bash[`${program} *`] = "allow";
  for (const program of deny) bash[`${program} *`] = "deny";
  return { bash };
}

export const opencode = {
  name: "opencode",
  program: `opencode-linux-${process.arch}/bin/opencode`,
  launcher: ".config/opencode/shelld/bash",
  api: openaiChat,
  shellCall: (command) => ["bash", { command }],
  folderArgument: "workdir",
  mcpTool: (server, tool) => `${server}_${tool}`,

  configure(home, user) {
    const folder = join(home, ".config/opencode");
    const mcp = {};
    for (const [name, { command, args }] of Object.entries(user.servers ?? {})) {
      mcp[name] = { type: "local", command: [command, ...args] };
    }
    const settings = JSON.stringify({ permission: permission(user), mcp }, null, 2);
    write(folder, "opencode.jsonc", `// The user's own.\n${settings}\n`);
    skipPluginInstall(folder);
  },

  launch({ url, prompt, user }) {
    const local = { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { script: {} } };
    // Without this, a no ends the conversation.
    const experimental = { continue_loop_on_deny: true };
    const settings = { experimental, share: "disabled", model: "local/script", provider: { local } };
    const env = { OPENCODE_CONFIG_CONTENT: JSON.stringify(settings) };
    // The launcher and the MCP server must find the daemon by what `init` wrote.
    env.SHELLD_HOME = undefined;
    for (const name of DOWNLOADS) env[`OPENCODE_DISABLE_${name}`] = "1";
    return { args: user.isPresent ? ["acp"] : ["run", prompt], env };
  },

  attend: attendOverAcp,
};
