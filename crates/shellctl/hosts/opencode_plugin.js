// `shellctl init opencode` wrote this file, and writes it anew each time. It keeps you from being asked twice.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

const LAUNCHER = "{launcher}";
/** With one of these, opencode answers its own questions. */
const UNATTENDED = ["--auto", "--yolo", "--dangerously-skip-permissions"];
const MAX_CALLS = 256;
const WALLS_GONE =
  "shelld: nothing was run. opencode has left its questions to the walls, which are now off or out of reach. " +
  "The user can run `shellctl doctor`, or restart opencode.";

/** Gives the permissions with shelld's policy in place of a question about every command, or else nothing. */
function withoutBlanketQuestion(permissions = {}) {
  const { bash } = permissions;
  const patterns = typeof bash === "string" ? { "*": bash } : bash;
  if ((patterns?.["*"] ?? permissions["*"]) !== "ask") return undefined;
  // Of several rules, the last that matches decides, so each keeps its place.
  const allowed = patterns?.["*"] ? { ...patterns, "*": "allow" } : { "*": "allow", ...patterns };
  if (patterns) return { ...permissions, bash: allowed };
  const rules = Object.entries(permissions).flatMap((rule) => (rule[0] === "*" ? [rule, ["bash", allowed]] : [rule]));
  return Object.fromEntries(rules);
}

export const Shelld = async ({ client, directory }) => {
  /** What is known of each call of the shell tool, by its id. */
  const calls = new Map();
  let config = {};
  let reliesOnWalls = false;

  /** Whether commands go through shelld, and the walls hold them. */
  async function isConfined() {
    if (config.shell !== LAUNCHER) return false;
    const { stdout } = await promisify(execFile)(LAUNCHER, ["--shelld-walls"], { cwd: directory });
    return stdout.trim() === "confined";
  }

  /** A rule that asks about certain commands or folders is the user's own wish, whatever the walls hold. */
  function hasRuleThatAsks(permission) {
    const rules = [config, ...Object.values(config.agent ?? {})].map((part) => part?.permission?.[permission]);
    const patterns = rules.flatMap((rule) => (typeof rule === "object" ? Object.entries(rule ?? {}) : []));
    return patterns.some(([pattern, decision]) => pattern !== "*" && decision === "ask");
  }

  async function onQuestion({ id, sessionID, permission, tool }) {
    const call = calls.get(tool?.callID);
    if (!call || !["bash", "external_directory"].includes(permission)) return;
    // An editor would go on showing a question that has been answered here.
    if (call.isConfined && !hasRuleThatAsks(permission) && !process.argv.includes("acp")) {
      const path = { id: sessionID, permissionID: id };
      await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
    } else if (permission === "bash") {
      call.wasAsked = !process.argv.some((word) => UNATTENDED.includes(word));
    }
  }

  return {
    async config(loaded) {
      config = loaded;
      const permission = withoutBlanketQuestion(config.permission);
      reliesOnWalls = permission !== undefined && (await isConfined().catch(() => false));
      if (reliesOnWalls) config.permission = permission;
    },
    async "tool.execute.before"({ tool, callID }) {
      if (tool !== "bash") return;
      if (calls.size >= MAX_CALLS) calls.delete(calls.keys().next().value);
      const call = { isConfined: await isConfined().catch(() => false) };
      if (reliesOnWalls && !call.isConfined) throw new Error(WALLS_GONE);
      calls.set(callID, call);
    },
    async event({ event }) {
      if (event.type === "permission.asked") await onQuestion(event.properties);
    },
    // A command gets this far only if the answer was yes.
    async "shell.env"({ callID }, { env }) {
      env.SHELLD_OPENCODE_FOLDER = directory;
      env.SHELLD_OPENCODE_ASKED = calls.get(callID)?.wasAsked ? "1" : "";
      env.SHELLD_OPENCODE_CONFINED = calls.get(callID)?.isConfined ? "1" : "";
      calls.delete(callID);
    },
  };
};
