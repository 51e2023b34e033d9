import { write } from "../files.js";
import { google } from "../model/google.js";
import { attendAtTerminal } from "./gemini-terminal.js";

const SHELL_TOOL = "run_shell_command";
const OFFLINE = {
  general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
  privacy: { usageStatisticsEnabled: false },
  security: { auth: { selectedType: "gemini-api-key" } },
};

const denial = (program) =>
  `[[rule]]\ntoolName = "${SHELL_TOOL}"\ncommandPrefix = "${program}"\ndecision = "deny"\npriority = 500\n`;

export const gemini = {
  name: "gemini",
  program: ".bin/gemini",
  launcher: ".gemini/shelld/bash",
  api: google,
  shellCall: (command) => [SHELL_TOOL, { command }],
  folderArgument: "dir_path",
  backgroundFlag: "is_background",
  mcpTool: (server, tool) => `mcp_${server}_${tool}`,

  configure(home, { allow, deny = [], hook, servers, timeoutSeconds }) {
    const allowed = allow?.map((program) => `${SHELL_TOOL}(${program})`);
    const tools = { allowed, shell: { inactivityTimeout: timeoutSeconds } };
    const hooks = hook && { BeforeTool: [{ matcher: SHELL_TOOL, hooks: [{ type: "command", command: hook }] }] };
    write(home, ".gemini/settings.json", { ...OFFLINE, tools, hooks, mcpServers: servers });
    if (deny.length > 0) write(home, ".gemini/policies/user.toml", deny.map(denial).join("\n"));
  },

  launch: ({ url, prompt, user }) => ({
    args: [...(user.allowAll ? ["--yolo"] : []), "--model", "gemini-2.5-flash", user.isPresent ? "-i" : "-p", prompt],
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "none", GEMINI_CLI_TRUST_WORKSPACE: "true" },
    needsTerminal: user.isPresent,
  }),

  attend: attendAtTerminal,
};
