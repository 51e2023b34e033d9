/** Brings open requests to the person's attention. */

import type { ApprovalRow } from "shelld";
import * as vscode from "vscode";
import type { Board } from "../board";
import { reporting } from "../commands";
import { label } from "../text";
import { type Answer, type Answers, DENY, answersTo, isBrief } from "./answers";
import type { Confirmations } from "./confirmation";
import { asker, elsewhere, reason, subject } from "./describe";

const REVIEW: Answer = { title: "Review…" };

/** One notification for each request that no confirmation is asking about. */
export function notifications(board: Board, answers: Answers, confirmations: Confirmations): vscode.Disposable[] {
  const told = new Set<string>();
  const tell = () => {
    if (board.status !== "connected") return;
    for (const id of told) if (!board.approvals.has(id)) told.delete(id);
    for (const request of board.approvals.values()) {
      if (told.has(request.approval) || confirmations.handles(request)) continue;
      told.add(request.approval);
      void reporting(() => notify(request, answers));
    }
  };
  tell();
  return [board.onDidChange(tell), confirmations.onDidRelease(tell)];
}

async function notify(request: ApprovalRow, answers: Answers): Promise<void> {
  const folder = elsewhere(request);
  const where = folder ? `, in ${label(folder)}` : "";
  const message = `${label(asker(request), 40)} asks${where}: “${label(subject(request), 240)}” ${label(reason(request), 300)}`;
  const offered = isBrief(request) ? answersTo(request) : [REVIEW, DENY];
  const answer = await vscode.window.showWarningMessage(message, ...offered);
  if (answer === REVIEW) await answers.review(request);
  else if (answer) await answers.give(request, answer);
}

export function statusBarCount(board: Board): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("shelld.approvals", vscode.StatusBarAlignment.Left);
  item.name = "shelld Approvals";
  item.command = "shelld.review";
  item.tooltip = "Review what agents are asking for";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.warningBackground");
  const draw = () => {
    item.text = `$(shield) ${board.approvals.size} to approve`;
    if (board.approvals.size > 0) item.show();
    else item.hide();
  };
  draw();
  return [item, board.onDidChange(draw)];
}
