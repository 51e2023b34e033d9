/** Has the daemon put placeholders in place of secrets, in all that a model will read. */

import { isUnknownParam } from "shelld";
import * as vscode from "vscode";
import { isOn } from "./settings";

let hasWarned = false;

export async function masked<Result>(call: (mask?: true) => Promise<Result>): Promise<Result> {
  if (!isOn("maskSecrets")) return call();
  try {
    return await call(true);
  } catch (error) {
    if (!isUnknownParam(error, "mask")) throw error;
  }
  if (!hasWarned) {
    void vscode.window.showWarningMessage(
      "The running shelld daemon is too old to hide secrets from the model. Upgrade it, and run: shellctl daemon restart",
    );
  }
  hasWarned = true;
  return call();
}
