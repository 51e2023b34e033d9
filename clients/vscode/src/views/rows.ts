/** How runs, requests and sessions look as rows. The words of `contextValue` choose a row's actions in the manifest. */

import type { ApprovalRow, RunRow, SessionRow } from "shelld";
import * as vscode from "vscode";
import { ROW_LENGTH, inFull } from "../approvals/answers";
import { asker, subject } from "../approvals/describe";
import { type Board, newestFirst } from "../board";
import { type Target, nameOf, own } from "../commands";
import { isOn } from "../settings";
import { duration, label, lines, oneLine, shorten } from "../text";

const TOOLTIP_LENGTH = 1500;

export interface Row extends Target {
  item: vscode.TreeItem & { id: string };
}

type Look = [words: string, icon: string, colour?: string];

const AWAITING: Look = ["awaiting approval", "shield", "list.warningForeground"];
const STATES: Record<string, Look> = {
  idle: ["idle", "terminal"],
  running: ["running", "play-circle", "charts.blue"],
  waiting_for_input: ["waiting for input", "keyboard", "list.warningForeground"],
  waiting_for_secret: ["waiting for a password", "key", "list.warningForeground"],
  exited: ["background jobs", "server-process"],
};

function stateLook(state: string): Look {
  return STATES[state] ?? [label(state), "question"];
}

function runLook(run: RunRow, session?: SessionRow): Look {
  switch (run.status) {
    case "awaiting_approval":
      return AWAITING;
    case "approved":
      return ["approved", "clock"];
    case "denied":
      return ["denied", "circle-slash", "charts.red"];
    case "expired":
      return ["not run", "circle-slash", "disabledForeground"];
    case "running":
      return stateLook(session?.run === run.run && session.state.startsWith("waiting") ? session.state : "running");
    case "ended": {
      const time = run.duration_ms === undefined ? "" : ` · ${duration(run.duration_ms)}`;
      if (run.interrupted) return [`interrupted${time}`, "stop-circle", "disabledForeground"];
      if (run.exit_code === undefined) return [`ended${time}`, "stop-circle", "disabledForeground"];
      const words = `exit ${run.exit_code}${time}`;
      return run.exit_code === 0 ? [words, "pass", "charts.green"] : [words, "error", "charts.red"];
    }
    default:
      return [label(run.status), "question"];
  }
}

function clock(at: number): string {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(vscode.env.language, { dateStyle: isToday ? undefined : "short", timeStyle: "short" });
}

function item(
  id: string,
  title: string,
  [words, icon, colour]: Look,
  notes: (string | undefined)[],
  can: Record<string, unknown>,
): Row["item"] {
  return {
    id,
    label: label(title, ROW_LENGTH),
    description: [words, ...notes].filter(Boolean).join(" · "),
    iconPath: new vscode.ThemeIcon(icon, colour === undefined ? undefined : new vscode.ThemeColor(colour)),
    contextValue: Object.keys(can)
      .filter((action) => can[action])
      .join(" "),
  };
}

function onClick(name: string, target: Target): vscode.Command {
  return { title: "", command: `shelld.${name}`, arguments: [own(target)] };
}

function runRow(run: RunRow, board: Board): Row {
  const session = board.sessions.get(run.session ?? "");
  const request = board.approvals.get(run.approval ?? "");
  if (request) return requestRow(request);
  const running = run.status === "running";
  const ended = run.status === "ended";
  const secret = running && session?.state === "waiting_for_secret";
  const target = { run: run.run, session: run.session };
  const notes = [clock(run.started_at ?? run.requested_at), label(run.client ?? "", 40)];
  const can = { command: true, running, ended, secret, output: running || ended, live: session && (running || ended) };
  const row = item(`run ${run.run}`, run.command, runLook(run, session), notes, can);
  row.tooltip = `${row.description as string}\n${oneLine(run.cwd)}\n\n${lines(shorten(run.command, TOOLTIP_LENGTH))}`;
  if (can.output && isOn("output.enabled")) row.command = onClick("showOutput", target);
  return { ...target, item: row };
}

/** A command's request has the id of its run, so that it stays one row. */
function requestRow(request: ApprovalRow): Row {
  const target = { approval: request.approval, run: request.run };
  const id = request.run === undefined ? `request ${request.approval}` : `run ${request.run}`;
  const notes = [clock(request.requested_at), label(asker(request), 40)];
  const row = item(id, subject(request), AWAITING, notes, { request: true, command: request.run });
  return {
    ...target,
    item: { ...row, tooltip: shorten(inFull(request), TOOLTIP_LENGTH), command: onClick("review", target) },
  };
}

export function runRows(board: Board): Row[] {
  const withoutRun = [...board.approvals.values()].filter((request) => !board.runs.has(request.run ?? ""));
  return newestFirst([...board.runs.values(), ...withoutRun]).map((row) =>
    "actions" in row ? requestRow(row) : runRow(row, board),
  );
}

export function sessionRows(board: Board): Row[] {
  return [...board.sessions.values()].map((session) => {
    const running = !["idle", "exited"].includes(session.state);
    const can = { session: true, live: true, running, secret: session.state === "waiting_for_secret" };
    const doing = running && !session.one_shot ? label(session.command ?? "", ROW_LENGTH) : undefined;
    const row = item(session.session, nameOf(session), stateLook(session.state), [doing], can);
    row.tooltip = [`Session ${session.session}`, `${session.shell}, process ${session.pid}`, session.cwd]
      .map(oneLine)
      .join("\n");
    return { session: session.session, run: running ? session.run : undefined, item: row };
  });
}
