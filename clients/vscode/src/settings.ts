import * as vscode from "vscode";

export type Switch =
  | "tools.enabled"
  | "view.enabled"
  | "output.enabled"
  | "approvals.confirmation"
  | "approvals.notifications"
  | "approvals.statusBar"
  | "terminal.enabled"
  | "passwordPrompt.enabled"
  | "sendToChat.enabled"
  | "daemon.autoStart";

export function isOn(name: Switch): boolean {
  return vscode.workspace.getConfiguration("shelld").get(name, true);
}

/** Keeps a feature alive exactly while its setting is on. */
export function whileOn(name: Switch, start: () => vscode.Disposable[]): vscode.Disposable {
  let running: vscode.Disposable | undefined;
  const apply = (wanted: boolean) => {
    if (wanted) running ??= vscode.Disposable.from(...start());
    else running = void running?.dispose();
  };
  apply(isOn(name));
  const listener = vscode.workspace.onDidChangeConfiguration(() => apply(isOn(name)));
  return vscode.Disposable.from(listener, { dispose: () => apply(false) });
}
