/**
 * Asks about a tool call in the editor's own confirmation.
 *
 * A tool raises no confirmation before it is invoked, since only the daemon knows whether a call must ask, and the
 * editor never reports a refusal to the tool that was refused. So the call is made first. If the daemon opens a request,
 * that very request is shown by invoking `shelld_confirm` from within the call, with a ticket that no model sees.
 *
 * The editor can also confirm by itself, and does not say so. The manifest opts out of "always allow", but a setting or
 * a chat's permission level overrides that. Such a confirmation answers nothing: the request is left to a notification.
 * So is one that is answered too soon to have been read.
 */

import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type ApprovalRow, isShelldError } from "shelld";
import * as vscode from "vscode";
import type { Store } from "../store";
import { AGENT_NAME, type Daemon } from "../daemon";
import { isOn } from "../settings";
import { SETTLE_MS, type Steadiness } from "../steadiness";
import { codeBlock, codeLines, messageOf, oneLine, prose } from "../text";
import { type Answer, type Answers, DENY, ONCE } from "./answers";
import { type Request, facts, fitsDialog, subject } from "./describe";

const TOOL = "shelld_confirm";
const NOTHING_TO_CONFIRM = "There is nothing to confirm. Only the user can approve a request.";
/** Just short of a request's five minutes: a call that outlasted its request would open another. */
const ANSWER_WAIT_MS = 290_000;

export interface Invocation {
  workspace: string;
  signal: AbortSignal;
  chat: vscode.LanguageModelToolInvocationOptions<unknown>["toolInvocationToken"];
}

interface Ticket {
  request: Request;
  isInChat: boolean;
  stage: "issued" | "prepared" | "shown" | "confirmed" | "bypassed";
}

export class Confirmations {
  readonly #tickets = new Map<string, Ticket>();
  /** The requests that are being confirmed. */
  readonly #claims = new Set<string>();
  /** Calls that may yet turn out to have opened a request. */
  #firstAttempts = 0;
  readonly #released = new vscode.EventEmitter<void>();
  readonly onDidRelease = this.#released.event;

  constructor(
    private readonly daemon: Daemon,
    private readonly store: Store,
    private readonly answers: Answers,
    private readonly steadiness: Steadiness,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  register(): vscode.Disposable {
    return vscode.lm.registerTool<{ id?: string } | undefined>(TOOL, {
      prepareInvocation: ({ input }) => this.#prepare(this.#ticket(input?.id)),
      invoke: ({ input }) => {
        const ticket = this.#ticket(input?.id);
        ticket.stage = ticket.stage === "shown" ? "confirmed" : "bypassed";
        return new vscode.LanguageModelToolResult([]);
      },
    });
  }

  /** Whether a confirmation asks about this request, or may be about to. */
  handles(request: ApprovalRow): boolean {
    if (this.#claims.has(request.approval)) return true;
    // The event for a request can arrive before the reply that tells its call of it.
    return this.#firstAttempts > 0 && request.client === AGENT_NAME && !request.waiting;
  }

  /** Makes an agent's call, which is given how long it may wait for a person. */
  async withConfirmation<Result>(
    invocation: Invocation,
    call: (approvalWaitMs: number) => Promise<Result>,
  ): Promise<Result> {
    if (!isOn("approvals.confirmation") || confirmsEverything()) return call(ANSWER_WAIT_MS);
    const callEnded = new vscode.CancellationTokenSource();
    this.#firstAttempts++;
    try {
      return await call(0);
    } catch (error) {
      if (!isShelldError(error, "approval_pending") || error.approval === undefined) throw error;
      void this.#confirm(error.approval, invocation, callEnded);
    } finally {
      this.#firstAttempts--;
      this.#released.fire();
    }
    try {
      // This joins the request, so it also goes on if the answer is given elsewhere.
      return await call(ANSWER_WAIT_MS);
    } finally {
      callEnded.cancel();
    }
  }

  async #confirm(approval: string, invocation: Invocation, callEnded: vscode.CancellationTokenSource): Promise<void> {
    if (this.#claims.has(approval)) return;
    this.#claims.add(approval);
    let wasListed = this.store.approvals.has(approval);
    // The claim lasts until the store has seen the request go, or a notification would announce what was just answered.
    const release = () => {
      watcher.dispose();
      this.#claims.delete(approval);
      this.#released.fire();
    };
    const watcher = this.store.onDidChange(() => {
      if (this.store.approvals.has(approval)) {
        wasListed = true;
        return;
      }
      if (!wasListed && !callEnded.token.isCancellationRequested) return;
      callEnded.cancel();
      release();
    });
    try {
      const { approvals } = await this.daemon.person.call("approval.list", { workspace: invocation.workspace });
      const row = approvals.find((row) => row.approval === approval);
      if (!row) return;
      const request = this.store.inContext(row);
      const answer = fitsDialog(request) ? await this.#ask(request, invocation, callEnded.token) : undefined;
      if (answer) await this.answers.resolve(request, answer);
      else if (!callEnded.token.isCancellationRequested && !invocation.signal.aborted) release();
    } catch (error) {
      this.log.warn(oneLine(`Cannot confirm request ${approval}: ${messageOf(error)}`));
      release();
    }
  }

  /** Gives nothing if no person answered. */
  async #ask(
    request: Request,
    { chat, signal }: Invocation,
    callEnded: vscode.CancellationToken,
  ): Promise<Answer | undefined> {
    const id = randomBytes(8).toString("base64url");
    const ticket: Ticket = { request, isInChat: chat !== undefined, stage: "issued" };
    this.#tickets.set(id, ticket);
    const invoked = vscode.lm.invokeTool(TOOL, { input: { id }, toolInvocationToken: chat }, callEnded);
    try {
      await Promise.race([invoked, cancellation(callEnded)]);
    } catch (error) {
      if (!(error instanceof Error && error.name === "Canceled")) throw error;
    } finally {
      this.#tickets.delete(id);
    }
    // The next confirmation takes this one's place at once, however this one has ended.
    const isRepeated = this.steadiness.isRepeatedPress();
    if (callEnded.isCancellationRequested || signal.aborted) {
      // A dialog stays until it is answered, and only then makes way for the next.
      const notePress = () => this.steadiness.isRepeatedPress();
      void invoked.then(notePress, notePress);
      return undefined;
    }
    if (!isRepeated && ticket.stage === "confirmed" && !confirmsEverything()) return ONCE;
    if (!isRepeated && ticket.stage === "shown") return DENY;
    this.log.info(`No person had time to read request ${request.approval}.`);
    return undefined;
  }

  #ticket(id = ""): Ticket {
    const ticket = this.#tickets.get(id);
    if (!ticket) throw new Error(NOTHING_TO_CONFIRM);
    return ticket;
  }

  #prepare(ticket: Ticket): vscode.PreparedToolInvocation {
    if (ticket.stage !== "issued") throw new Error(NOTHING_TO_CONFIRM);
    ticket.stage = "prepared";
    void untilShown().then(() => {
      if (ticket.stage !== "prepared") return;
      ticket.stage = "shown";
      this.log.info(`Request ${ticket.request.approval} is on screen.`);
    });
    // Outside a chat it is a dialog, which shows a block as wrapped plain text.
    const asCode = ticket.isInChat ? codeLines : codeBlock;
    const paragraphs = facts(ticket.request).map(([heading, text]) => `**${heading}:** ${prose(text)}`);
    const message = new vscode.MarkdownString([asCode(subject(ticket.request)), ...paragraphs].join("\n\n"));
    const title = ticket.request.outside ? "⚠ Run this once OUTSIDE the walls?" : "Allow this once?";
    return { invocationMessage: "Asked for approval", confirmationMessages: { title, message } };
  }
}

function confirmsEverything(): boolean {
  const tools = vscode.workspace.getConfiguration("chat.tools");
  return [tools.get("global.autoApprove"), tools.get("autoApprove")].some(
    (setting) => setting === true || (setting as Record<string, unknown> | null | undefined)?.[TOOL] === true,
  );
}

/**
 * An editor that confirms by itself invokes the tool as soon as it has the prepared message. Messages keep their order,
 * so by the end of a second round trip to the window that would have happened, however slow the machine or network.
 */
async function untilShown(): Promise<void> {
  for (let trip = 0; trip < 2; trip++) {
    await sleep(SETTLE_MS / 2);
    await vscode.commands.executeCommand("setContext", "shelld.confirmationTrip", trip);
  }
}

function cancellation(token: vscode.CancellationToken): Promise<void> {
  return new Promise((resolve) => token.onCancellationRequested(() => resolve()));
}
