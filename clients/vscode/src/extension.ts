/** Wires the features to the daemon. None of them holds any policy: the daemon judges, and a person answers. */

import * as vscode from "vscode";
import { Answers } from "./approvals/answers";
import { Confirmations } from "./approvals/confirmation";
import { notifications, statusBarCount } from "./approvals/notices";
import { Board } from "./board";
import { sendToChat } from "./chat";
import { command } from "./commands";
import { Daemon } from "./daemon";
import { Documents } from "./documents";
import { outputViewers } from "./output";
import { passwords } from "./passwords";
import { rowActions } from "./runs";
import { whileOn } from "./settings";
import { terminals } from "./terminal";
import { oneLine } from "./text";
import { tools } from "./tools";
import { views } from "./views";

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("shelld", { log: true });
  let running = start(log);
  const restart = vscode.workspace.onDidChangeConfiguration((change) => {
    if (!change.affectsConfiguration("shelld.daemon")) return;
    running.dispose();
    running = start(log);
  });
  context.subscriptions.push(restart, { dispose: () => void running.dispose() }, log);
}

function start(log: vscode.LogOutputChannel): vscode.Disposable {
  const daemon = new Daemon();
  const { agent, person, reader } = daemon;
  const board = new Board(person);
  const documents = new Documents();
  const answers = new Answers(person, board, documents);
  const confirmations = new Confirmations(daemon, board, answers, log);
  return vscode.Disposable.from(
    publishStatus(board, log),
    command("startDaemon", () => daemon.start()),
    ...answers.commands(),
    ...rowActions(person, board),
    whileOn("tools.enabled", () => [...tools(agent, confirmations), confirmations.register()]),
    whileOn("view.enabled", () => views(board)),
    whileOn("output.enabled", () => outputViewers(reader, board)),
    whileOn("approvals.notifications", () => notifications(board, answers, confirmations)),
    whileOn("approvals.statusBar", () => statusBarCount(board)),
    whileOn("terminal.enabled", () => terminals(person, board)),
    whileOn("passwordPrompt.enabled", () => passwords(person, board)),
    whileOn("sendToChat.enabled", () => sendToChat(person, board)),
    documents,
    board,
    daemon,
  );
}

/** The manifest's `when` clauses read it. */
function publishStatus(board: Board, log: vscode.LogOutputChannel): vscode.Disposable {
  let published: string | undefined;
  const publish = () => {
    if (published === board.status) return;
    published = board.status;
    log.info(oneLine(`Daemon: ${board.status} ${board.problem}`));
    void vscode.commands.executeCommand("setContext", "shelld.status", board.status);
  };
  publish();
  return board.onDidChange(publish);
}
