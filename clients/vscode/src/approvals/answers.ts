/**
 * How the person answers a request. Nothing is allowed from a prompt that had no room for all of it, and nothing is
 * answered by a press that may have been meant for something else.
 */

import { type ApprovalRow, type Client, type Scope, isShelldError } from "shelld";
import * as vscode from "vscode";
import { type Target, command } from "../commands";
import type { Documents } from "../documents";
import { type Choice, NoticeSet, type Notices } from "../notices";
import type { Steadiness } from "../steadiness";
import type { Store } from "../store";
import { folderLabel, label } from "../text";
import { type Request, fitsDialog, fitsRow, fullText, isForConnections, reason, requester, subject } from "./describe";

const MOVED = "The requests had just moved, so your click answered nothing. ";

export interface Answer {
  title: string;
  /** Absent for a denial. */
  scope?: Scope;
  allHosts?: true;
}

export const ONCE: Answer = { title: "Allow Once", scope: "once" };
export const DENY: Answer = { title: "Deny" };
const ONCE_OUTSIDE: Answer = { title: "Run Outside Once", scope: "once" };
const ALL_HOSTS: Answer = { title: "All Its Hosts", scope: "once", allHosts: true };
const WIDER: Answer[] = [
  { title: "This Workspace", scope: "workspace" },
  { title: "Always", scope: "always" },
];

/** A wider answer is offered only if the daemon has a rule to save for it. */
export function answersTo(request: ApprovalRow): Answer[] {
  return [request.outside ? ONCE_OUTSIDE : ONCE, ...(request.rules.length > 0 ? WIDER : []), DENY];
}

export class Answers {
  /** The question about the request that was last shown in a tab. */
  readonly #besideTabs: NoticeSet;
  #hasDialog = false;

  constructor(
    private readonly person: Client,
    private readonly store: Store,
    private readonly documents: Documents,
    private readonly steadiness: Steadiness,
    notices: Notices,
  ) {
    this.#besideTabs = new NoticeSet(notices);
  }

  register(): vscode.Disposable[] {
    const pressOnRow = (request: Request, answer: Answer) =>
      this.#press(request, answer, this.steadiness.rows.isSteady(request.approval));
    return [
      command("approve", (target) => {
        const request = this.#requestOf(target);
        return fitsRow(request) && !request.outside ? pressOnRow(request, ONCE) : this.review(request);
      }),
      command("deny", (target) => pressOnRow(this.#requestOf(target), DENY)),
      command("review", async (target) => {
        const request = target.approval === undefined ? await this.#choose() : this.#requestOf(target);
        if (request) await this.review(request);
      }),
      this.store.onDidChange(() => this.#besideTabs.keepOnly((id) => this.store.approvals.has(id))),
      this.#besideTabs,
    ];
  }

  /** An answer as a link in a notification. */
  link(request: Request, answer: Answer): Choice {
    return { title: answer.title, choose: (isSteady) => this.#press(request, answer, isSteady) };
  }

  async #press(request: Request, answer: Answer, isSteady: boolean): Promise<void> {
    if (!this.steadiness.acceptsPress()) return;
    if (isSteady) await this.resolve(request, answer);
    else await this.review(request, MOVED);
  }

  async resolve({ approval }: ApprovalRow, { scope, allHosts }: Answer): Promise<void> {
    const decision = scope ? "allow" : "deny";
    try {
      await this.person.call("approval.resolve", { approval, decision, scope, all_hosts: allHosts });
    } catch (error) {
      if (!isShelldError(error, "not_found")) throw error;
      void vscode.window.showInformationMessage("That request is no longer open, so this answer changed nothing.");
    }
  }

  /** Shows the whole request, and asks. */
  async review(request: Request, remark = ""): Promise<void> {
    if (!fitsDialog(request)) return this.#reviewInTab(request);
    // A second dialog would take the place of the first at the moment that it is answered.
    if (this.#hasDialog) return;
    this.#hasDialog = true;
    try {
      const answer = await this.#askInDialog(request, remark);
      if (answer) await this.resolve(request, answer);
    } finally {
      this.#hasDialog = false;
    }
  }

  #askInDialog(request: Request, remark: string): Promise<Answer | undefined> {
    const items = answersTo(request);
    if (isForConnections(request)) items.splice(1, 0, ALL_HOSTS);
    return this.steadiness.ask({
      severity: request.outside ? "Error" : "Warning",
      message: remark + (request.outside ? "Run this OUTSIDE the walls?" : "Allow this?"),
      detail: fullText(request),
      items,
    });
  }

  async #reviewInTab(request: Request): Promise<void> {
    await this.documents.show(`Request ${request.approval}`, fullText(request), "shelld-request");
    // This tab takes the place of the last, whose question would then pass for one about this request.
    this.#besideTabs.keepOnly((id) => id === request.approval);
    const name = `request ${request.approval}`;
    const what = request.outside ? `⚠ Run ${name} OUTSIDE the walls` : `Allow ${name}`;
    const forget = () => this.#besideTabs.keepOnly((id) => id !== request.approval);
    this.#besideTabs.add(request.approval, () => ({
      text: `${what}, in ${folderLabel(request.folder, 60)}? Read all of it in its tab first.`,
      button: { title: "Not Now", choose: forget },
      links: answersTo(request).map((answer) => this.link(request, answer)),
    }));
  }

  #requestOf({ approval }: Target): Request {
    const row = this.store.approvals.get(approval ?? "");
    if (!row) throw new Error("no open request was chosen, so nothing was answered");
    return this.store.inContext(row);
  }

  async #choose(): Promise<Request | undefined> {
    const open = this.store.requests();
    if (open.length === 0) void vscode.window.showInformationMessage("No request is open.");
    if (open.length <= 1) return open[0];
    const items = open.map((request) => ({
      label: label(subject(request)),
      description: label(`${requester(request)} in ${request.folder}`),
      detail: label(reason(request)),
      request,
    }));
    const picked = await vscode.window.showQuickPick(items, { placeHolder: "Choose a request to review" });
    return picked && this.#requestOf(picked.request);
  }
}
