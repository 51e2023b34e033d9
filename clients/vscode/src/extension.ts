/** Connects the features to the daemon. None of them holds any policy: the daemon judges, and a person answers. */

import * as vscode from "vscode";
import { Answers } from "./approvals/answers";
import { Confirmations } from "./approvals/confirmation";
import { notifications, statusBarCount } from "./approvals/notifications";
import { Store } from "./store";
import { diffs } from "./changes/diffs";
import { undoCommands } from "./changes/undo";
import { sendToChat } from "./chat";
import { command } from "./commands";
import { Daemon } from "./daemon";
import { Documents } from "./documents";
import { Notices } from "./notices";
import { outputViewers } from "./output";
import { passwords } from "./passwords";
import { rowActions } from "./runs";
import { whileOn } from "./settings";
import { Steadiness } from "./steadiness";
import { terminals } from "./terminal";
import { oneLine } from "./text";
import { tools } from "./tools";
import { views } from "./views";
import { Walls } from "./walls";

export interface Api {
  /** Whether a press would count now. A program that drives the editor waits for this, as a person's eyes would. */
  isAtRest(): boolean;
}

export function activate(context: vscode.ExtensionContext): Api {
  const log = vscode.window.createOutputChannel("shelld", { log: true });
  const steadiness = new Steadiness();
  let running = start(log, steadiness, context.workspaceState);
  const restart = vscode.workspace.onDidChangeConfiguration((change) => {
    if (!change.affectsConfiguration("shelld.daemon")) return;
    running.dispose();
    running = start(log, steadiness, context.workspaceState);
  });
  context.subscriptions.push(restart, { dispose: () => void running.dispose() }, log);
  return { isAtRest: () => steadiness.isAtRest() };
}

function start(log: vscode.LogOutputChannel, steadiness: Steadiness, memory: vscode.Memento): vscode.Disposable {
  const daemon = new Daemon();
  const { agent, person, reader } = daemon;
  const store = new Store(daemon);
  const documents = new Documents();
  const notices = new Notices(steadiness.notifications);
  const answers = new Answers(person, store, documents, steadiness, notices);
  const confirmations = new Confirmations(daemon, store, answers, steadiness, log);
  const walls = new Walls(reader, store, steadiness);
  return vscode.Disposable.from(
    publishStatus(store, log),
    command("startDaemon", () => daemon.start()),
    ...answers.register(),
    ...rowActions(person, store, steadiness),
    walls.register(),
    whileOn("tools.enabled", () => [...tools(agent, store, confirmations), confirmations.register()]),
    whileOn("view.enabled", () => views(person, store, steadiness.rows, memory)),
    whileOn("output.enabled", () => outputViewers(reader, store, documents)),
    whileOn("changes.enabled", () => [...diffs(person, store), ...undoCommands(person, store, steadiness)]),
    whileOn("approvals.notifications", () => notifications(store, answers, confirmations, notices)),
    whileOn("approvals.statusBar", () => statusBarCount(store)),
    whileOn("walls.statusBar", () => walls.showInStatusBar()),
    whileOn("terminal.enabled", () => terminals(person, store)),
    whileOn("passwordPrompt.enabled", () => passwords(person, store, notices)),
    whileOn("sendToChat.enabled", () => sendToChat(person, store)),
    walls,
    notices,
    documents,
    store,
    daemon,
  );
}

/** The manifest's `when` clauses read it. */
function publishStatus(store: Store, log: vscode.LogOutputChannel): vscode.Disposable {
  let published: string | undefined;
  const publish = () => {
    if (published === store.status) return;
    published = store.status;
    log.info(oneLine(`Daemon: ${store.status} ${store.problem}`));
    void vscode.commands.executeCommand("setContext", "shelld.status", store.status);
  };
  publish();
  return store.onDidChange(publish);
}
