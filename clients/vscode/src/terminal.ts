/** Attaches editor terminals to sessions. */

import { type Client, type SessionRow, isShelldError } from "shelld";
import * as vscode from "vscode";
import { chooseFolder, chooseSession, command, markAsOwn, nameOf } from "./commands";
import { baseEnvironment, requireProgram } from "./daemon";
import { isOn } from "./settings";
import type { Store } from "./store";
import { label } from "./text";

/** How much of a session's id is in its terminal's name. */
const ID_LENGTH = 6;

function attach(workspace: string, session: string, name: string): void {
  // After a reload the editor tells only a terminal's name, so that has the id too.
  const mark = `(${session.slice(0, ID_LENGTH)})`;
  const isAttached = ({ name, creationOptions, exitStatus }: vscode.Terminal) =>
    !exitStatus &&
    !("pty" in creationOptions) &&
    (name.endsWith(mark) || creationOptions.shellArgs?.at(-1) === session);
  const terminal =
    vscode.window.terminals.find(isAttached) ??
    vscode.window.createTerminal({
      name: `${label(name, 30)} ${mark}`,
      shellPath: requireProgram("shellctl"),
      shellArgs: ["attach", "--workspace", workspace, "--", session],
      // A terminal's environment is not the extension's, and this chooses the daemon.
      env: { SHELLD_HOME: process.env.SHELLD_HOME ?? null },
      iconPath: new vscode.ThemeIcon("plug"),
    });
  terminal.show();
}

/** No row says so, but a session on pipes has no screen. */
async function hasTerminal(person: Client, { workspace, session }: SessionRow): Promise<boolean> {
  try {
    await person.screen({ workspace, session });
    return true;
  } catch (error) {
    if (isShelldError(error, "invalid_params")) return false;
    throw error;
  }
}

export function terminals(person: Client, store: Store): vscode.Disposable[] {
  return [
    command("openInTerminal", async (target) => {
      const row = await chooseSession(store, target, () => true, "No such session is open.");
      if (!row) return;
      if (row.state !== "exited" && (await hasTerminal(person, row))) {
        attach(row.workspace, row.session, nameOf(row));
      } else if (isOn("output.enabled")) {
        await vscode.commands.executeCommand("shelld.showOutput", markAsOwn({ session: row.session, run: row.run }));
      } else {
        throw new Error("that command has no terminal to type into");
      }
    }),
    command("newSession", async () => {
      const folder = await chooseFolder(store);
      if (folder === undefined) return;
      const { workspace, session } = await person.create({ workspace: folder, base_env: baseEnvironment() });
      attach(workspace, session, store.folders.nameOf(folder));
    }),
  ];
}
