/** Puts a run or a review comment into the chat input. The person sends it. */

import type { Client, RunRow } from "shelld";
import * as vscode from "vscode";
import type { Store } from "./store";
import { command, runOf } from "./commands";
import { masked } from "./masking";
import { excerpt, sourceOf } from "./output/source";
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
  const file = oneLine(vscode.workspace.asRelativePath(document.uri));
  const location = last > first ? `${file}:${first + 1}-${last + 1}` : `${file}:${first + 1}`;
  const wholeLines = document.lineAt(first).range.union(document.lineAt(last).range);
  const code = document.getText(wholeLines).replaceAll("\r\n", "\n");
  const comment = await vscode.window.showInputBox({
    title: "Review Comment",
    placeHolder: "What should change in these lines?",
    ignoreFocusOut: true,
  });
  if (!comment) return;
  const quoted = quote(shorten(code, QUOTED_LENGTH));
  await draft(`Review comment on ${withoutReferences(location)}: ${comment}\n${quoted}\n`);
}

function outcomeOf(run: RunRow): string {
  if (run.status === "running") return "is still running";
  if (run.exit_code === undefined) return "ended";
  return `exited with code ${run.exit_code}`;
}

export function sendToChat(person: Client, store: Store): vscode.Disposable[] {
  return [
    command("sendRunToChat", async (target) => {
      const run = runOf(store, target);
      const source = sourceOf(store, target);
      const output = await masked((mask) => excerpt(person, source, { max_bytes: QUOTED_LENGTH, mask }));
      const quoted = quote(`$ ${shorten(run.command, QUOTED_LENGTH)}\n${output}`);
      await draft(`This command ${outcomeOf(run)}:\n${quoted}\n`);
    }),
    command("sendReviewToChat", review),
  ];
}
