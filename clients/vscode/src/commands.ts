/** What the editor's commands share. */

import type { RunRow, SessionRow } from "shelld";
import * as vscode from "vscode";
import type { Store } from "./store";
import { label, messageOf } from "./text";

/** What a row stands for. Ids only, so that a command always acts on the current state. */
export interface Target {
  run?: string;
  session?: string;
  approval?: string;
  /** One of the files that `run` has changed. */
  path?: string;
}

const ownTargets = new WeakSet<Target>();

/** Marks a target as one of our own rows, which a command's caller, such as a model's tool, cannot make up. */
export function markAsOwn<Row extends Target>(row: Row): Row {
  ownTargets.add(row);
  return row;
}

/** Reports a failure itself, because the editor would draw links in a message that quotes a command. */
export async function showingErrors(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void vscode.window.showErrorMessage(label(`shelld: ${messageOf(error)}`, 600));
  }
}

/** The target is empty if the command did not come from a row. */
export function command(name: string, action: (target: Target) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`shelld.${name}`, (target?: Target) =>
    showingErrors(() => action(target && ownTargets.has(target) ? target : {})),
  );
}

export function runOf(store: Store, target: Target): RunRow {
  const run = store.runs.get(target.run ?? "");
  if (!run) throw new Error("choose a command in Shell Runs");
  return run;
}

/** The only open folder, or the one that the person picks. */
export async function chooseFolder(store: Store): Promise<string | undefined> {
  const items = store.folders.open.map(({ path }) => ({ label: label(store.folders.nameOf(path)), path }));
  if (items.length === 0) throw new Error("no folder is open in the editor");
  const picked = items.length > 1 ? await vscode.window.showQuickPick(items, { title: "Choose a Folder" }) : items[0];
  return picked?.path;
}

export function nameOf(session: SessionRow): string {
  return session.name ?? (session.one_shot ? session.command : undefined) ?? session.session;
}

/** The row's session, or without a row the one that the person picks. */
export async function chooseSession(
  store: Store,
  target: Target,
  isSuitable: (session: SessionRow) => boolean,
  noneMessage: string,
): Promise<SessionRow | undefined> {
  const isTarget = (row: SessionRow) => (target.session ?? row.session) === row.session;
  const sessions = [...store.sessions.values()].filter(isTarget).filter(isSuitable);
  if (sessions.length === 0) void vscode.window.showInformationMessage(noneMessage);
  if (sessions.length <= 1) return sessions[0];
  const items = sessions.map((session) => ({
    label: label(nameOf(session)),
    description: label(store.folders.nameOf(session.workspace)),
    detail: label(session.command ?? ""),
    session,
  }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Choose a session" });
  return picked?.session;
}
