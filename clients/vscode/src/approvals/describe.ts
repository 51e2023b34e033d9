/** A request in words. All that these give is still untrusted text. */

import type { Action, ApprovalRow, GrantRule } from "shelld";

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

/** The daemon's reason, for beside the subject: it begins by quoting the part that asks, which is often the whole. */
export function reason(request: ApprovalRow): string {
  const quoted = `\`${actionsText(request)}\` `;
  return request.reason.startsWith(quoted) ? `It ${request.reason.slice(quoted.length)}` : request.reason;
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
export function facts(request: ApprovalRow): [string, string][] {
  const found: [string, string][] = [];
  const add = (heading: string, text: string | undefined) => {
    if (text) found.push([heading, text]);
  };
  if (request.outside) add("Outside the walls", "It would run with all your files, secrets and network.");
  if (isForConnections(request)) add("For a command that is running in session", request.session);
  add("Why shelld asks", reason(request));
  add("The agent says", request.client_reason);
  add("Folder", otherFolder(request));
  return found;
}

/** What an answer wider than once would allow from then on. */
export function savedRules(request: ApprovalRow): string {
  const words = ({ kind, pattern }: GrantRule) => {
    const isThisRequest = ["exact", "request"].includes(kind) && pattern === actionsText(request);
    return isThisRequest ? "exactly this" : `${kind} ${JSON.stringify(pattern)}`;
  };
  return request.rules.map(words).join(", ");
}
