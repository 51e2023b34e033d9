/** Brings open requests to the person's attention. */

import * as vscode from "vscode";
import { type Notice, NoticeSet, type Notices } from "../notices";
import type { Store } from "../store";
import { type Answers, DENY, answersTo } from "./answers";
import type { Confirmations } from "./confirmation";
import { type Request, announcement, fitsNotification } from "./describe";

/** One notification for each request that no confirmation is asking about. */
export function notifications(
  store: Store,
  answers: Answers,
  confirmations: Confirmations,
  notices: Notices,
): vscode.Disposable[] {
  const shown = new NoticeSet(notices);
  const follow = () => {
    shown.keepOnly((id) => store.approvals.has(id));
    for (const request of store.requests()) {
      if (!confirmations.handles(request)) shown.add(request.approval, () => noticeOf(request, answers));
    }
  };
  follow();
  return [store.onDidChange(follow), confirmations.onDidRelease(follow), shown];
}

function noticeOf(request: Request, answers: Answers): Notice {
  // Leaving the walls takes a second step, so that habit cannot allow it.
  const offered = fitsNotification(request) && !request.outside ? answersTo(request) : [DENY];
  return {
    text: announcement(request),
    button: { title: "Review…", choose: () => answers.review(request) },
    links: offered.map((answer) => answers.link(request, answer)),
  };
}

export function statusBarCount(store: Store): vscode.Disposable[] {
  const item = vscode.window.createStatusBarItem("shelld.approvals", vscode.StatusBarAlignment.Left);
  item.name = "shelld Approvals";
  item.command = "shelld.review";
  item.tooltip = "Review what agents are asking for";
  const draw = () => {
    const outside = [...store.approvals.values()].filter((request) => request.outside).length;
    item.text = `$(shield) ${store.approvals.size} to approve${outside > 0 ? `, ${outside} outside` : ""}`;
    item.backgroundColor = new vscode.ThemeColor(`statusBarItem.${outside > 0 ? "error" : "warning"}Background`);
    if (store.approvals.size > 0) item.show();
    else item.hide();
  };
  draw();
  return [item, store.onDidChange(draw)];
}
