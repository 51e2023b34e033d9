// `shellctl init opencode` wrote this file, and writes it anew each time. It keeps you from being asked twice.

import { execFile } from "node:child_process";
import { promisify } from "node:util";

const LAUNCHER = "{launcher}";
/** With one of these, opencode answers its own questions. */
const UNATTENDED = ["--auto", "--yolo", "--dangerously-skip-permissions"];
const MAX_CALLS = 256;

export const Shelld = async ({ client, directory }) => {
  /** What is known of each call of the shell tool, by its id. */
  const calls = new Map();
  let config = {};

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
    if (call.isConfined && !hasRuleThatAsks(permission)) {
      const path = { id: sessionID, permissionID: id };
      await client.postSessionIdPermissionsPermissionId({ path, body: { response: "once" } });
    } else if (permission === "bash") {
      call.wasAsked = !process.argv.some((word) => UNATTENDED.includes(word));
    }
  }

  return {
    async config(loaded) {
      config = loaded;
    },
    async "tool.execute.before"({ tool, callID }) {
      if (tool !== "bash") return;
      if (calls.size >= MAX_CALLS) calls.delete(calls.keys().next().value);
      calls.set(callID, { isConfined: await isConfined().catch(() => false) });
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
