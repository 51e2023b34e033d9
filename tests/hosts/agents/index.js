// The real agents. Each one has:
//
// - `program`, its path in node_modules, and `api`, the model API that it speaks.
// - `launcher`, the script in the home folder through which its commands reach shelld. Codex has none.
// - `shellCall` and `mcpTool`, which name its tools as the model does.
// - `folderArgument` and `backgroundFlag`, if its shell tool has them.
// - `configure(home, user)`, which writes the settings that the user had before `shellctl init`.
// - `launch`, which gives the arguments and variables for a run against the scripted model.
// - `attend`, which stands in for the program that shows the agent's questions to a person. Codex has none.
//
// `user` may have `allowAll`, lists of programs to `allow` and `deny`, a `hook` command, MCP `servers`, and
// `timeoutSeconds` if it wants slow commands stopped. With `isPresent` the user answers questions, and otherwise the
// run is headless. `mode` is Claude Code's permission mode.

import { claudeCode } from "./claude-code.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";
import { opencode } from "./opencode.js";

export { claudeCode, codex, gemini, opencode };

/** The agents whose own shell tool runs its commands in shelld. */
export const ROUTED = [claudeCode, opencode, gemini];
