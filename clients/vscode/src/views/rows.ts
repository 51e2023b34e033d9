/** How runs, requests, sessions and files look as rows. The words of `contextValue` choose their actions in the manifest. */

import { posix } from "node:path";
import type { ChangedFile, RunRow, SessionRow } from "shelld";
import * as vscode from "vscode";
import {
  ROW_LENGTH,
  type Request,
  fullText,
  isForConnections,
  otherFolder,
  requester,
  subject,
} from "../approvals/describe";
import { count, fileName, summary } from "../changes/describe";
import { type Target, markAsOwn, nameOf } from "../commands";
import { isOn } from "../settings";
import type { Store } from "../store";
import { counted, label, lines, oneLine, shorten } from "../text";
import * as look from "./appearance";

const TOOLTIP_LENGTH = 1500;
const NOTE_LENGTH = 160;
const FILE_LOOKS: Record<string, Omit<look.Appearance, "words">> = {
  added: { icon: "diff-added", colour: "charts.green" },
  deleted: { icon: "diff-removed", colour: "charts.red" },
  modified: { icon: "diff-modified", colour: "charts.blue" },
};

export interface Row extends Target {
  item: vscode.TreeItem & { id: string };
  /** The rows of a group. Those of a command's files are made when it is expanded. */
  children?: Row[];
}

type Notes = (string | false | undefined)[];

function formatTime(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(vscode.env.language, { dateStyle: isToday ? undefined : "short", timeStyle: "short" });
}

function item(id: string, title: string, { icon, colour }: Omit<look.Appearance, "words">, notes: Notes): Row["item"] {
  return {
    id,
    label: title,
    description: notes.flatMap((note) => (note ? label(note, NOTE_LENGTH) : [])).join(" · "),
    iconPath: new vscode.ThemeIcon(icon, colour === undefined ? undefined : new vscode.ThemeColor(colour)),
  };
}

function contextValue(actions: Record<string, unknown>): string {
  return Object.keys(actions)
    .filter((action) => actions[action])
    .join(" ");
}

function onClick(name: string, target: Target): vscode.Command {
  return { title: "", command: `shelld.${name}`, arguments: [markAsOwn(target)] };
}

/** Makes the rows for one drawing of the views. */
export class Rows {
  readonly #namesFolders: boolean;

  constructor(private readonly store: Store) {
    this.#namesFolders = store.workspaces().length > 1;
  }

  run(run: RunRow): Row {
    const session = this.store.anySession(run.session);
    const target = { run: run.run, session: run.session };
    const appearance = look.runAppearance(run, session);
    const changes = isOn("changes.enabled") ? run.changes : undefined;
    const hasFailed = look.failureCode(run, session) !== undefined;
    // The end of a row is cut in a narrow view, so a failure goes before the command.
    const title = (hasFailed ? `${appearance.words} · ` : "") + this.#title(run.workspace, run.command);
    const notes = [
      !hasFailed && appearance.words,
      changes && count(changes),
      run.outside && run.started_at !== undefined && "outside the walls",
      run.blocked && "blocked by the walls",
      appearance.detail,
      formatTime(run.started_at ?? run.requested_at),
      run.client,
    ];
    const row = item(`run ${run.run}`, title, appearance, notes);

    const running = run.status === "running";
    const output = run.session !== undefined && (running || run.status === "ended");
    row.contextValue = contextValue({
      command: true,
      running,
      output,
      ended: output && !running,
      live: output && this.store.sessions.has(run.session ?? ""),
      waiting: look.isWaiting(run, session),
      secret: running && session?.state === "waiting_for_secret",
      changes,
    });
    row.tooltip = runTooltip(run, appearance);
    if (changes?.total) row.collapsibleState = vscode.TreeItemCollapsibleState.Collapsed;
    if (output && isOn("output.enabled")) row.command = onClick("showOutput", target);
    else if (changes) row.command = onClick("showChanges", target);
    return { ...target, item: row };
  }

  request(request: Request): Row {
    const target = { approval: request.approval, run: request.run };
    const connects = isForConnections(request);
    const usual = connects ? look.AWAITING_HOST : look.AWAITING;
    const appearance = request.outside ? look.AWAITING_OUTSIDE : usual;
    const folder = otherFolder(request);
    const notes = [
      folder && `at ${this.store.folders.nameOf(folder)}`,
      request.forCommand && `for ${shorten(request.forCommand, ROW_LENGTH)}`,
      appearance.words,
      formatTime(request.requested_at),
      requester(request),
    ];
    const title = this.#title(request.workspace, subject(request));
    const row = item(`request ${request.approval}`, title, appearance, notes);
    row.contextValue = contextValue({ request: true, command: request.run });
    row.tooltip = shorten(fullText(request), TOOLTIP_LENGTH);
    row.command = onClick("review", target);
    return { ...target, item: row };
  }

  session(session: SessionRow): Row {
    const running = !["idle", "exited"].includes(session.state);
    const appearance = look.stateAppearance(session.state);
    const doing = running && !session.one_shot && shorten(session.command ?? "", ROW_LENGTH);
    const notes = [appearance.words, doing, session.confined && "confined"];
    const row = item(session.session, this.#title(session.workspace, nameOf(session)), appearance, notes);
    row.contextValue = contextValue({
      session: true,
      live: true,
      running,
      waiting: session.state.startsWith("waiting"),
      secret: session.state === "waiting_for_secret",
    });
    const facts = [`Session ${session.session}`, `${session.shell}, process ${session.pid}`, session.cwd];
    row.tooltip = facts.map(oneLine).join("\n");
    // A one-shot's command has the error stream and the exit code, which its session lacks.
    const source = { session: session.session, run: session.one_shot ? session.run : undefined };
    if (isOn("output.enabled")) row.command = onClick("showOutput", source);
    return { session: session.session, run: running ? session.run : undefined, item: row };
  }

  /** Without a session, it holds the commands of a workspace that had no lasting shell. */
  group(workspace: string, session: string | undefined, children: Row[]): Row {
    const known = this.store.anySession(session);
    const title = this.#title(workspace, known ? nameOf(known) : (session ?? "Single commands"));
    const icon = session === undefined ? "list-unordered" : "terminal";
    const isClosed = session !== undefined && !this.store.sessions.has(session);
    const notes = [counted(children.length, "command"), isClosed && "closed"];
    const row = item(`group ${session ?? workspace}`, title, { icon }, notes);
    return { item: { ...row, collapsibleState: vscode.TreeItemCollapsibleState.Expanded }, children };
  }

  #title(workspace: string, text: string): string {
    const folder = this.#namesFolders ? `${label(this.store.folders.nameOf(workspace))} › ` : "";
    return folder + label(text, ROW_LENGTH);
  }
}

function runTooltip(run: RunRow, { words, detail }: look.Appearance): string {
  const blocked = run.blocked?.map(({ kind, target }) => `${kind} ${target}`).join(", ");
  const facts = [
    detail ? `${words} · ${detail}` : words,
    run.cwd,
    run.client_reason && `The agent says: ${run.client_reason}`,
    run.changes && `Changed ${summary(run.changes, 5)}`,
    run.not_recorded && `Its changes cannot be undone, because ${run.not_recorded}`,
    blocked && `The walls blocked: ${blocked}`,
  ];
  const head = facts.flatMap((fact) => (fact ? oneLine(shorten(fact, TOOLTIP_LENGTH)) : []));
  return `${head.join("\n")}\n\n${lines(shorten(run.command, TOOLTIP_LENGTH))}`;
}

export function fileRows(run: RunRow, files: ChangedFile[]): Row[] {
  const rows = files.map((file, index): Row => {
    const target = { run: run.run, path: file.path };
    const folder = posix.dirname(file.path);
    const notes = [
      file.change,
      folder !== "." && folder,
      file.saved === false && "not saved",
      file.shared && "another command was running too",
    ];
    const title = label(posix.basename(file.path) + (file.folder ? "/" : ""));
    const row = item(`file ${run.run} ${index}`, title, FILE_LOOKS[file.change] ?? { icon: "file" }, notes);
    const command = onClick("showChanges", target);
    return { ...target, item: { ...row, contextValue: "file", tooltip: fileName(file), command } };
  });
  const unlisted = (run.changes?.total ?? 0) - files.length;
  if (unlisted <= 0) return rows;
  const notes = [`shellctl diff ${run.run} --stat`];
  return [...rows, { item: item(`more ${run.run}`, `${unlisted} more`, { icon: "ellipsis" }, notes) }];
}
