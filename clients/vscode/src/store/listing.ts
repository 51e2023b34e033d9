/** Fetches the rows that the store starts from. */

import { type Client, type RowEvent, type RunRow, type SessionRow, isShelldError, isUnknownParam } from "shelld";
import type { Folders } from "../folders";

/** The finished commands that are kept for each workspace. */
export const RUNS_PER_WORKSPACE = 200;
/** The daemon has no list of workspaces, so they are found in this many of its latest sessions and audit entries. */
const SEARCHED_SESSIONS = 2000;
const SEARCHED_ENTRIES = 500;
/** The most workspaces whose history is fetched. */
const MAX_WORKSPACES = 64;
/** The largest page of the history. */
const MAX_PAGE = 10_000;

export async function listRows(client: Client, folders: Folders): Promise<RowEvent[]> {
  const [recent, live, open, audit] = await Promise.all([
    client.list({ all: true, ended: true, limit: SEARCHED_SESSIONS }),
    client.list({ all: true }),
    client.call("approval.list", {}),
    client.call("audit.list", { limit: SEARCHED_ENTRIES }),
  ]);
  const isCovered = (row: { workspace: string }) => folders.covers(row.workspace);
  const byId = new Map([...recent.sessions, ...live.sessions].map((row) => [row.session, row]));
  const sessions = [...byId.values()].filter(isCovered);
  const approvals = open.approvals.filter(isCovered);
  const used = [...approvals, ...live.sessions, ...audit.entries, ...sessions.toReversed()].filter(isCovered);
  const workspaces = new Set([...folders.workspaces, ...used.map((row) => row.workspace)]);

  const runs = [];
  for (const workspace of [...workspaces].slice(0, MAX_WORKSPACES)) {
    const own = sessions.filter((row) => row.workspace === workspace);
    runs.push(...(await listRuns(client, workspace, own)).reverse());
  }
  return [
    ...runs.map((row) => ({ ...row, kind: "run" as const })),
    ...sessions.map((row) => ({ ...row, kind: "session" as const })),
    ...approvals.map((row) => ({ ...row, kind: "approval" as const })),
  ];
}

/** The latest commands, and those that began before them and ran on. */
async function listRuns(client: Client, workspace: string, sessions: SessionRow[]): Promise<RunRow[]> {
  try {
    const { runs } = await client.history({ workspace, limit: RUNS_PER_WORKSPACE });
    const listed = new Set(runs.map((run) => run.session));
    const mayHaveEarlier = (row: SessionRow) => !row.one_shot || !listed.has(row.session);
    const oldest = runs[RUNS_PER_WORKSPACE - 1];
    return oldest ? [...runs, ...(await longRuns(client, oldest, sessions.filter(mayHaveEarlier)))] : runs;
  } catch (error) {
    // The folder has been removed.
    if (isShelldError(error, "invalid_params")) return [];
    throw error;
  }
}

async function longRuns(client: Client, oldest: RunRow, sessions: SessionRow[]): Promise<RunRow[]> {
  const since = oldest.requested_at;
  const earlier = { workspace: oldest.workspace, before: oldest.run };
  const lasting = sessions.filter((row) => (row.ended_at ?? Infinity) >= since);
  const ranOn = (run: RunRow) => run.status === "running" || (run.ended_at ?? 0) >= since;
  const runs = [];
  try {
    for (const { session } of lasting) {
      // A command that was refused can be newer than the one that runs, so a few are looked at.
      runs.push(...(await client.history({ ...earlier, session, limit: 10 })).runs);
    }
  } catch (error) {
    if (!isUnknownParam(error, "session")) throw error;
    runs.push(...(await client.history({ ...earlier, limit: MAX_PAGE })).runs);
  }
  return runs.filter(ranOn);
}
