/** A request in words. What these give is still untrusted text, unless it says otherwise. */

import type { Action, ApprovalRow, GrantRule } from "shelld";
import { isWithin } from "../folders";
import { folderLabel, label, lines, oneLine, shorten } from "../text";

/** The longest request that a row shows whole. */
export const ROW_LENGTH = 60;
/** The same for a notification. */
const BRIEF_LENGTH = 240;
/** The same for a dialog or a confirmation. */
const DIALOG_LENGTH = 1000;
const DIALOG_LINES = 12;

export interface Request extends ApprovalRow {
  /** The name of its workspace. */
  folder: string;
  /** The running command that wants a connection. */
  forCommand?: string;
}

function describe(action: Action): string {
  switch (action.kind) {
    case "command":
      return assignments(action.env) + action.command;
    case "create":
      return `start ${assignments(action.env)}${action.shell}`;
    case "input":
      return `type into ${action.program}: ${action.text === undefined ? "[secret]" : JSON.stringify(action.shown ?? action.text)}`;
    case "read_file":
      return `read ${action.path}`;
    case "write_file":
      return `${action.is_delete ? "delete" : "write"} ${action.path}`;
    case "fetch":
      return `fetch ${action.url}`;
    case "search_web":
      return `search the web for ${action.query}`;
    case "connect":
      return `connect to ${action.host.includes(":") ? `[${action.host}]` : action.host}:${action.port}`;
    default:
      return JSON.stringify(action);
  }
}

function assignments(env: Record<string, string> = {}): string {
  const word = (text: string) => (/^[\w./:-]+$/.test(text) ? text : JSON.stringify(text));
  return Object.entries(env)
    .map(([name, value]) => `${word(name)}=${word(value)} `)
    .join("");
}

function actionsText(request: ApprovalRow): string {
  return request.actions.map(describe).join("\n");
}

/** Everything that would be done. A way out is named first, so that no cut can hide it. */
export function subject(request: ApprovalRow): string {
  return (request.outside ? "OUTSIDE the walls: " : "") + actionsText(request);
}

/** Whether a command that is already running waits to connect. */
export function isForConnections(request: ApprovalRow): boolean {
  return request.actions.some((action) => action.kind === "connect");
}

/** A reason of the daemon's begins by quoting the part that it is about, which is often the whole of `text`. */
export function withoutQuote(reason: string, text: string): string {
  const quoted = `\`${text}\` `;
  return reason.startsWith(quoted) ? `It ${reason.slice(quoted.length)}` : reason;
}

/** The daemon's reason, for beside the subject. */
export function reason(request: ApprovalRow): string {
  return withoutQuote(request.reason, actionsText(request));
}

export function requester(request: ApprovalRow): string {
  return request.client ?? "An agent";
}

/** Where it would be done, if that is not the workspace itself. */
export function otherFolder(request: ApprovalRow): string | undefined {
  const folders = request.actions.map((action) => ("cwd" in action ? action.cwd : undefined));
  return folders.find((folder) => folder !== undefined && folder !== request.workspace);
}

/** The circumstances, each with its heading. */
export function facts(request: Request): [string, string][] {
  const found: [string, string][] = [];
  const add = (heading: string, text: string | undefined) => {
    if (text) found.push([heading, text]);
  };
  if (request.outside) add("Outside the walls", "It would run with all your files, secrets and network.");
  add("For the running command", request.forCommand && shorten(request.forCommand, BRIEF_LENGTH));
  add("Why shelld asks", reason(request));
  add("The agent says", request.client_reason);
  add("Workspace", request.workspace);
  add("Folder", otherFolder(request));
  return found;
}

/** What an answer wider than once would allow from then on. */
function savedRules(request: ApprovalRow): string {
  const words = ({ kind, pattern }: GrantRule) => {
    const isThisRequest = ["exact", "request"].includes(kind) && pattern === actionsText(request);
    return isThisRequest ? "exactly this" : `${kind} ${JSON.stringify(pattern)}`;
  };
  return request.rules.map(words).join(", ");
}

function isBrief(request: ApprovalRow, length: number): boolean {
  return oneLine(subject(request).slice(0, length + 1)).length <= length;
}

/** A narrow view cuts off the end of a row, which is where it names a folder other than the workspace. */
export function fitsRow(request: ApprovalRow): boolean {
  const folder = otherFolder(request);
  return isBrief(request, ROW_LENGTH) && (folder === undefined || isWithin(folder, request.workspace));
}

export function fitsNotification(request: ApprovalRow): boolean {
  return isBrief(request, BRIEF_LENGTH);
}

export function fitsDialog(request: ApprovalRow): boolean {
  return isBrief(request, DIALOG_LENGTH) && subject(request).split("\n").length <= DIALOG_LINES;
}

/** The text of a notification, safe to show. */
export function announcement(request: Request): string {
  const otherPlace = otherFolder(request);
  const where = folderLabel(request.folder, 60) + (otherPlace ? ` (at ${folderLabel(otherPlace, 80)})` : "");
  const who = `${label(requester(request), 40)} in ${where}`;
  const what = `“${label(actionsText(request), BRIEF_LENGTH)}”`;
  const forCommand = request.forCommand ? ` for “${label(request.forCommand, 80)}”` : "";
  const sentences = [
    request.outside
      ? `⚠ OUTSIDE THE WALLS: ${who} asks to run ${what} with all your files, secrets and network.`
      : `${who} asks: ${what}${forCommand}.`,
    label(reason(request), 200),
    request.client_reason && `The agent says: “${label(request.client_reason, 160)}”`,
  ];
  return sentences.filter(Boolean).join(" ");
}

/** For a dialog or a tab, safe to show. The request comes last, so that it cannot pass for one of the facts. */
export function fullText(request: Request): string {
  const fields = [["Asked by", requester(request)], ...facts(request)];
  for (const action of request.actions) {
    if ("preview" in action && action.preview) fields.push(["New content begins", action.preview]);
  }
  if (request.rules.length > 0) fields.push(["A wider answer allows", savedRules(request)]);
  const head = fields.map((field) => oneLine(field.join(": ")));
  const text = subject(request);
  const count = text.split("\n").length;
  return `${head.join("\n")}\n\nThe request${count > 1 ? ` (${count} lines)` : ""}:\n${lines(text)}`;
}
