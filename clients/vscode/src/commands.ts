/** What the editor's commands share. */

import type { SessionRow } from "shelld";
import * as vscode from "vscode";
import type { Board } from "./board";
import { label, messageOf } from "./text";

/** What a row stands for. Ids only, so that a command always acts on the current state. */
export interface Target {
  run?: string;
  session?: string;
  approval?: string;
}

const drawn = new WeakSet<Target>();

/** Marks a target as one of our own rows, which a command's caller, such as a model's tool, cannot make up. */
export function own<Row extends Target>(row: Row): Row {
  drawn.add(row);
  return row;
}

/** Reports a failure itself, because the editor would draw links in a message that quotes a command. */
export async function reporting(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    void vscode.window.showErrorMessage(label(`shelld: ${messageOf(error)}`, 600));
  }
}

/** The target is empty if the command did not come from a row. */
export function command(name: string, action: (target: Target) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`shelld.${name}`, (target?: Target) =>
    reporting(() => action(target && drawn.has(target) ? target : {})),
  );
}

export function nameOf(session: SessionRow): string {
  return session.name ?? (session.one_shot ? session.command : undefined) ?? session.session;
}

/** The row's session, or without a row the one that the person picks. */
export async function chooseSession(
  board: Board,
  target: Target,
  suits: (session: SessionRow) => boolean,
  none: string,
): Promise<SessionRow | undefined> {
  const sessions = [...board.sessions.values()].filter(
    (row) => (target.session ?? row.session) === row.session && suits(row),
  );
  if (sessions.length === 0) void vscode.window.showInformationMessage(none);
  if (sessions.length <= 1) return sessions[0];
  const items = sessions.map((session) => ({
    label: label(nameOf(session)),
    description: label(session.command ?? ""),
    session,
  }));
  return (await vscode.window.showQuickPick(items, { placeHolder: "Choose a session" }))?.session;
}
