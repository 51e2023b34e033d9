/** Puts a run or a review comment into the chat input. The person sends it. */

import type { Client } from "shelld";
import * as vscode from "vscode";
import type { Board } from "./board";
import { command } from "./commands";
import { outputOf, startedRun } from "./runs";
import { codeBlock, oneLine, shorten, withoutReferences } from "./text";

/** The most of a command, of its output or of a selection that is quoted. */
const QUOTED_LENGTH = 8 << 10;

function quote(text: string): string {
  return withoutReferences(codeBlock(text.trimEnd()));
}

async function draft(query: string): Promise<void> {
  await vscode.commands.executeCommand("workbench.action.chat.open", { query, isPartialQuery: true });
}

async function review(): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("select the lines to comment on first");
  const { document, selection } = editor;
  const first = selection.start.line;
  // A selection of whole lines ends at the start of the next one.
  const last = Math.max(first, selection.end.line - (selection.end.character === 0 ? 1 : 0));
  const place = `${oneLine(vscode.workspace.asRelativePath(document.uri))}:${first + 1}${last > first ? `-${last + 1}` : ""}`;
  const code = document
    .getText(document.lineAt(first).range.union(document.lineAt(last).range))
    .replaceAll("\r\n", "\n");
  const comment = await vscode.window.showInputBox({
    title: "Review Comment",
    placeHolder: "What should change in these lines?",
    ignoreFocusOut: true,
  });
  if (comment)
    await draft(`Review comment on ${withoutReferences(place)}: ${comment}\n${quote(shorten(code, QUOTED_LENGTH))}\n`);
}

export function sendToChat(person: Client, board: Board): vscode.Disposable[] {
  return [
    command("sendRunToChat", async (target) => {
      const run = startedRun(board, target);
      const output = await outputOf(person, run, QUOTED_LENGTH);
      const outcome =
        run.status === "running"
          ? "is still running"
          : run.exit_code === undefined
            ? "ended"
            : `exited with code ${run.exit_code}`;
      await draft(`This command ${outcome}:\n${quote(`$ ${shorten(run.command, QUOTED_LENGTH)}\n${output}`)}\n`);
    }),
    command("sendReviewToChat", review),
  ];
}
