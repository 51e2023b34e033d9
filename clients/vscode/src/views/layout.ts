/** Which rows Shell Runs has, and in what order. */

import type { RunRow } from "shelld";
import { isForConnections } from "../approvals/describe";
import { type Store, latestFirst } from "../store";
import { failureCode, isWaiting } from "./appearance";
import type { Row, Rows } from "./rows";

export type Filter = "all" | "failures" | "changes";

export interface Layout {
  filter: Filter;
  isGrouped: boolean;
}

/** Requests come first under any filter, and the oldest first, so that a new one moves no other. */
export function arrange(store: Store, rows: Rows, { filter, isGrouped }: Layout): Row[] {
  const requests = store.requests();
  const shownAsRequest = new Set(requests.filter((request) => !isForConnections(request)).map(({ run }) => run));
  const runs = latestFirst(store.runs.values())
    .filter((run) => !shownAsRequest.has(run.run) && passes(filter, run, store))
    .sort((a, b) => urgency(b, store) - urgency(a, store));
  const rest = isGrouped ? groups(runs, store, rows) : runs.map((run) => rows.run(run));
  return [...requests.map((request) => rows.request(request)), ...rest];
}

function passes(filter: Filter, run: RunRow, store: Store): boolean {
  if (filter === "changes") return run.changes !== undefined;
  if (filter === "all") return true;
  return run.status === "denied" || failureCode(run, store.anySession(run.session)) !== undefined;
}

function urgency(run: RunRow, store: Store): number {
  if (isWaiting(run, store.anySession(run.session))) return 2;
  return run.status === "running" ? 1 : 0;
}

/** A group stands where its first command would. */
function groups(runs: RunRow[], store: Store, rows: Rows): Row[] {
  const byKey = new Map<string, { workspace: string; session?: string; members: Row[] }>();
  for (const run of runs) {
    const session = store.anySession(run.session)?.one_shot ? undefined : run.session;
    const key = session ?? run.workspace;
    const group = byKey.get(key) ?? { workspace: run.workspace, session, members: [] };
    group.members.push(rows.run(run));
    byKey.set(key, group);
  }
  return [...byKey.values()].map(({ workspace, session, members }) => rows.group(workspace, session, members));
}
