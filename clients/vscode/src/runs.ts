/** The plain actions on a row. */

import type { Client, RunRow } from "shelld";
import * as vscode from "vscode";
import type { Board } from "./board";
import { type Target, command } from "./commands";

const COPIED_BYTES = 1 << 20;

export type StartedRun = RunRow & { session: string };

export function startedRun(board: Board, target: Target): StartedRun {
  const run = board.runs.get(target.run ?? "");
  if (run?.session === undefined) throw new Error("that command has no output to show");
  return { ...run, session: run.session };
}

/** The clean text so far. Beyond `maxBytes` the middle of a stream is left out. */
export async function outputOf(
  person: Client,
  { workspace, session, run }: StartedRun,
  maxBytes: number,
): Promise<string> {
  const { output, stderr = "" } = await person.read({
    workspace,
    session,
    run,
    max_bytes: maxBytes,
    overflow: "elide",
  });
  return output + stderr;
}

export function rowActions(person: Client, board: Board): vscode.Disposable[] {
  const liveSession = (target: Target) => {
    const row = board.sessions.get(target.session ?? "");
    if (!row) throw new Error("that session has ended");
    return { workspace: row.workspace, session: row.session };
  };
  return [
    command("interrupt", (target) => person.interrupt({ ...liveSession(target), run: target.run })),
    command("close", (target) => person.close(liveSession(target))),
    command("copyCommand", (target) => {
      const run = board.runs.get(target.run ?? "");
      return run && vscode.env.clipboard.writeText(run.command);
    }),
    command("copyOutput", async (target) =>
      vscode.env.clipboard.writeText(await outputOf(person, startedRun(board, target), COPIED_BYTES)),
    ),
  ];
}
