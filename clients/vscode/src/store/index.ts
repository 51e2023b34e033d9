/** A live copy of the daemon's rows for the window's folders, which every view and prompt draws from. */

import { setTimeout as sleep } from "node:timers/promises";
import type { ApprovalRow, Client, RowEvent, RunRow, SessionRow, ShelldError, Subscription } from "shelld";
import * as vscode from "vscode";
import { type Request, isForConnections } from "../approvals/describe";
import { type Daemon, findProgram } from "../daemon";
import { Folders } from "../folders";
import { messageOf } from "../text";
import { RUNS_PER_WORKSPACE, listRows } from "./listing";
import { Presence } from "./presence";

/** Finished commands kept for all workspaces together. Those that wait or run are bounded by the daemon. */
const MAX_FINISHED_RUNS = 1000;
/** Changes within this time are shown together. */
const BATCH_MS = 40;
const RETRY_MS = 2000;

export type Status = "noFolder" | "connecting" | "connected" | "stopped" | "missing" | "failed";

export class Store {
  readonly runs = new Map<string, RunRow>();
  /** Only those with a live process. */
  readonly sessions = new Map<string, SessionRow>();
  readonly approvals = new Map<string, ApprovalRow>();
  folders = openFolders();
  status: Status = "connecting";
  /** With `failed`, what went wrong. */
  problem = "";

  /** The sessions that have ended, while a command of theirs has a row. */
  readonly #endedSessions = new Map<string, SessionRow>();
  readonly #client: Client;
  readonly #presence: Presence;
  readonly #changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.#changed.event;
  readonly #listeners: vscode.Disposable;
  #subscription?: Subscription;
  /** Events that came since a listing began. They are applied again on top of it. */
  #eventsDuringList?: RowEvent[];
  #batch?: NodeJS.Timeout;
  #retry?: NodeJS.Timeout;

  constructor({ watcher, person }: Daemon) {
    this.#client = watcher;
    this.#presence = new Presence(person);
    const stopWatchingState = watcher.onState((_, error) => {
      if (error) this.#noteLoss(error);
    });
    this.#listeners = vscode.Disposable.from(
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.#subscribe()),
      { dispose: stopWatchingState },
      this.#presence,
      this.#changed,
    );
    this.#subscribe();
  }

  /** The workspaces of the open folders, and then those below them that have rows. */
  workspaces(): string[] {
    const rows = [...this.approvals.values(), ...this.sessions.values(), ...this.runs.values()];
    const used = [...new Set(rows.map((row) => row.workspace))].sort();
    return [...new Set([...this.folders.workspaces, ...used])];
  }

  /** A session, live or ended. */
  anySession(id = ""): SessionRow | undefined {
    return this.sessions.get(id) ?? this.#endedSessions.get(id);
  }

  /** The open requests, oldest first. */
  requests(): Request[] {
    return [...this.approvals.values()].map((row) => this.inContext(row));
  }

  inContext(row: ApprovalRow): Request {
    const running = this.runs.get(row.run ?? "") ?? this.sessions.get(row.session ?? "");
    const forCommand = isForConnections(row) ? running?.command : undefined;
    return { ...row, folder: this.folders.nameOf(row.workspace), forCommand };
  }

  /** Waits until the daemon is back. */
  async connected(signal: AbortSignal): Promise<void> {
    do {
      await sleep(RETRY_MS / 4, undefined, { signal });
    } while (this.status !== "connected");
  }

  dispose(): void {
    this.#unsubscribe();
    clearTimeout(this.#batch);
    this.#listeners.dispose();
  }

  #unsubscribe(): void {
    clearTimeout(this.#retry);
    this.#eventsDuringList = undefined;
    this.#subscription?.close();
  }

  #subscribe(): void {
    this.#unsubscribe();
    this.folders = openFolders();
    if (this.folders.open.length === 0) {
      this.#setStatus("noFolder");
      return;
    }
    const subscriber = {
      onEvent: (event: RowEvent) => {
        if (!this.folders.covers(event.workspace)) return;
        this.#eventsDuringList?.push(event);
        this.#apply(event);
        this.#scheduleChange();
      },
      onSync: () => void this.#list(),
      onError: (error: unknown) => this.#fail(error),
    };
    // A subscription to a folder would leave out the workspaces below it.
    this.#subscription = this.#client.subscribe({}, subscriber);
  }

  async #list(): Promise<void> {
    const eventsDuringList: RowEvent[] = [];
    this.#eventsDuringList = eventsDuringList;
    try {
      const listed = await listRows(this.#client, this.folders);
      // A later listing has replaced this one, or the subscription has ended.
      if (this.#eventsDuringList !== eventsDuringList) return;
      this.#clearRows();
      for (const event of [...listed, ...eventsDuringList]) this.#apply(event);
      this.#setStatus("connected");
    } catch (error) {
      if (this.#eventsDuringList === eventsDuringList && this.#client.state === "connected") this.#fail(error);
    } finally {
      if (this.#eventsDuringList === eventsDuringList) this.#eventsDuringList = undefined;
    }
  }

  #apply(event: RowEvent): void {
    if (event.kind === "run") setOrDelete(this.runs, event.run, event, !event.gone);
    if (event.kind === "approval") setOrDelete(this.approvals, event.approval, event, !event.gone);
    if (event.kind === "session") {
      const hasProcess = event.state !== "exited" || event.jobs > 0;
      setOrDelete(this.sessions, event.session, event, !event.gone && hasProcess);
      setOrDelete(this.#endedSessions, event.session, event, !event.gone && !hasProcess);
      if (event.gone) this.#forgetRunsOf(event.session);
    }
  }

  /** What a command has changed outlasts a purge of its session. */
  #forgetRunsOf(session: string): void {
    for (const run of this.runs.values()) {
      if (run.session === session && !run.changes) this.runs.delete(run.run);
    }
  }

  #forgetOldRows(): void {
    const counts = new Map<string, number>();
    let kept = 0;
    for (const { run, workspace } of latestFirst(this.runs.values()).filter(isFinished)) {
      const count = (counts.get(workspace) ?? 0) + 1;
      counts.set(workspace, count);
      if (count > RUNS_PER_WORKSPACE || ++kept > MAX_FINISHED_RUNS) this.runs.delete(run);
    }
    const inUse = new Set([...this.runs.values()].map((run) => run.session));
    for (const id of this.#endedSessions.keys()) {
      if (!inUse.has(id)) this.#endedSessions.delete(id);
    }
  }

  #clearRows(): void {
    this.runs.clear();
    this.sessions.clear();
    this.#endedSessions.clear();
    this.approvals.clear();
  }

  #noteLoss(error: ShelldError): void {
    if (this.folders.open.length === 0) return;
    const isAbsent = error.kind === "not_running" || error.kind === "start_failed";
    if (error.kind === "disconnected") {
      this.#setStatus("connecting");
    } else if (isAbsent && !findProgram("shelld")) {
      this.#setStatus("missing");
    } else {
      this.#setStatus(error.kind === "not_running" ? "stopped" : "failed", error.message);
    }
  }

  #fail(error: unknown): void {
    this.#setStatus("failed", messageOf(error));
    clearTimeout(this.#retry);
    this.#retry = setTimeout(() => this.#subscribe(), RETRY_MS);
  }

  #setStatus(status: Status, problem = ""): void {
    this.status = status;
    this.problem = problem;
    // Without a connection the rows would go stale, so none are shown.
    if (status !== "connected") this.#clearRows();
    this.#scheduleChange();
  }

  #scheduleChange(): void {
    this.#batch ??= setTimeout(() => {
      this.#batch = undefined;
      this.#forgetOldRows();
      this.#presence.watch(this.status === "connected" ? this.workspaces() : []);
      this.#changed.fire();
    }, BATCH_MS);
  }
}

function openFolders(): Folders {
  const local = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  return new Folders(local.map(({ name, uri }) => ({ name, path: uri.fsPath })));
}

function setOrDelete<Row>(rows: Map<string, Row>, id: string, row: Row, isKept: boolean): void {
  if (isKept) rows.set(id, row);
  else rows.delete(id);
}

function isFinished(run: RunRow): boolean {
  return !["awaiting_approval", "approved", "running"].includes(run.status);
}

/** A command counts from its end, so that a long one is not among the oldest as soon as it has ended. */
export function latestFirst(runs: Iterable<RunRow>): RunRow[] {
  const time = (run: RunRow) => run.ended_at ?? run.requested_at;
  return [...runs].reverse().sort((a, b) => time(b) - time(a));
}
