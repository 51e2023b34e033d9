/** Chooses among the window's folders for a tool call, whose policy and grants then apply. */

import { resolve } from "node:path";
import { type Client, type SessionRow, isShelldError } from "shelld";
import type { Folders } from "../folders";

/** How many of a workspace's sessions are searched for the one that a call names. */
const SEARCHED_SESSIONS = 500;

interface Whereabouts {
  session?: string | null;
  cwd?: string | null;
}

/** The folder that holds the call's session or its `cwd`, and otherwise the first. */
export async function locate(
  agent: Client,
  folders: Folders,
  { session, cwd }: Whereabouts,
): Promise<{ workspace: string; cwd?: string }> {
  const first = folders.open[0]?.path;
  if (first === undefined) throw new Error("no folder is open in the editor, so there is no workspace to run in");
  if (session != null && folders.workspaces.length > 1) {
    const find = async (ended: boolean) =>
      (await listSessions(agent, folders, ended)).filter((row) => row.session === session || row.name === session);
    // A list with ended sessions has only the newest, and a shell can be much older than those.
    const live = (await find(false)).filter((row) => row.state !== "exited");
    if (live.length > 1) throw new Error("several folders have a session of that name; give its id from shelld_list");
    return { workspace: (live[0] ?? (await find(true)).at(-1))?.workspace ?? first };
  }
  if (cwd == null) return { workspace: first };
  const absolute = resolve(first, cwd);
  return { workspace: folders.holding(absolute) ?? first, cwd: absolute };
}

/** The sessions of all open folders, oldest first. */
export async function listSessions(agent: Client, folders: Folders, ended?: boolean | null): Promise<SessionRow[]> {
  const sessionsOf = async (workspace: string) => {
    try {
      return (await agent.list({ workspace, ended, limit: SEARCHED_SESSIONS })).sessions;
    } catch (error) {
      // The editor keeps a folder open after it has been removed.
      if (isShelldError(error, "invalid_params")) return [];
      throw error;
    }
  };
  const sessions = (await Promise.all(folders.workspaces.map(sessionsOf))).flat();
  return sessions.sort((a, b) => a.created_at - b.created_at);
}
