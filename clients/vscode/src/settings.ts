import * as vscode from "vscode";

export type ToggleSetting =
  | "tools.enabled"
  | "view.enabled"
  | "output.enabled"
  | "approvals.confirmation"
  | "approvals.notifications"
  | "approvals.statusBar"
  | "terminal.enabled"
  | "passwordPrompt.enabled"
  | "sendToChat.enabled"
  | "changes.enabled"
  | "walls.statusBar"
  | "maskSecrets"
  | "daemon.autoStart";

export function isOn(name: ToggleSetting): boolean {
  return vscode.workspace.getConfiguration("shelld").get(name, true);
}

/** Keeps a feature alive exactly while its setting is on. */
export function whileOn(name: ToggleSetting, start: () => vscode.Disposable[]): vscode.Disposable {
  let running: vscode.Disposable | undefined;
  const stop = () => {
    running?.dispose();
    running = undefined;
  };
  const followSetting = () => {
    if (isOn(name)) running ??= vscode.Disposable.from(...start());
    else stop();
  };
  followSetting();
  const listener = vscode.workspace.onDidChangeConfiguration(followSetting);
  return vscode.Disposable.from(listener, { dispose: stop });
}
