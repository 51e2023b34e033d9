/** The words, icon and colour for where a command or a session stands. */

import type { RunRow, SessionRow } from "shelld";
import { withoutQuote } from "../approvals/describe";
import { duration } from "../text";

export interface Appearance {
  words: string;
  icon: string;
  colour?: string;
  /** What follows the words, such as how long it took or who denied it. */
  detail?: string;
}

const WARNING = "list.warningForeground";
const FAILURE = "charts.red";
const FADED = "disabledForeground";
/** A command that was ended with its session ends within this time of it. */
const CLOSING_MS = 5000;

export const AWAITING: Appearance = { words: "awaiting approval", icon: "shield", colour: WARNING };
export const AWAITING_HOST: Appearance = { ...AWAITING, icon: "globe" };
export const AWAITING_OUTSIDE: Appearance = { ...AWAITING, icon: "flame", colour: "errorForeground" };
const STATES: Record<string, Appearance> = {
  idle: { words: "idle", icon: "terminal" },
  running: { words: "running", icon: "play-circle", colour: "charts.blue" },
  waiting_for_input: { words: "waiting for input", icon: "keyboard", colour: WARNING },
  waiting_for_secret: { words: "waiting for a password", icon: "key", colour: WARNING },
  exited: { words: "background jobs", icon: "server-process" },
};
const DECIDERS: Record<string, string> = {
  profile: "the profile",
  builtin: "shelld itself",
  rule: "a rule",
  grant: "a saved answer",
  model: "the reviewing model",
  person: "a person",
  host: "the agent's host",
};

export function stateAppearance(state: string): Appearance {
  return STATES[state] ?? { words: state, icon: "question" };
}

export function isWaiting(run: RunRow, session?: SessionRow): boolean {
  return run.status === "running" && session?.run === run.run && session.state.startsWith("waiting");
}

/** Whether the command was cut short because its session was closed, which is no failure of its own. */
function wasClosed(run: RunRow, session?: SessionRow): boolean {
  const isClosed = session?.end_reason === "closed" || session?.end_reason === "evicted";
  if (!isClosed || session.run !== run.run || (run.exit_code ?? Infinity) <= 128) return false;
  return (session.ended_at ?? 0) - (run.ended_at ?? Infinity) < CLOSING_MS;
}

/** The exit code of a command that failed by itself. */
export function failureCode(run: RunRow, session?: SessionRow): number | undefined {
  return run.exit_code === 0 || run.interrupted || wasClosed(run, session) ? undefined : run.exit_code;
}

export function runAppearance(run: RunRow, session?: SessionRow): Appearance {
  switch (run.status) {
    case "awaiting_approval":
      return AWAITING;
    case "approved":
      return { words: "approved", icon: "clock", detail: "the agent has yet to start it" };
    case "denied":
      return {
        words: `denied${decider(run)}`,
        icon: "circle-slash",
        colour: FAILURE,
        detail: run.reason && withoutQuote(run.reason, run.command),
      };
    case "expired":
      return { words: "not run", icon: "circle-slash", colour: FADED, detail: whyNotRun(run) };
    case "running":
      return stateAppearance(session && isWaiting(run, session) ? session.state : "running");
    case "ended":
      return { ...endAppearance(run, session), detail: run.duration_ms ? duration(run.duration_ms) : undefined };
    default:
      return { words: run.status, icon: "question" };
  }
}

function endAppearance(run: RunRow, session?: SessionRow): Appearance {
  if (run.run_kind === "undo") return { words: "done", icon: "discard" };
  if (run.run_kind === "edit") return { words: "edited", icon: "edit" };
  const stopped = { icon: "stop-circle", colour: FADED };
  if (run.interrupted) return { ...stopped, words: "interrupted" };
  if (wasClosed(run, session)) return { ...stopped, words: "session closed" };
  if (run.exit_code === undefined) return { ...stopped, words: "ended" };
  if (run.exit_code === 0) return { words: "exit 0", icon: "pass", colour: "charts.green" };
  return { words: `exit ${run.exit_code}`, icon: "error", colour: FAILURE };
}

function decider({ by, decided_by }: RunRow): string {
  if (by === undefined) return "";
  return ` by ${DECIDERS[by] ?? "the policy"}${decided_by ? ` in ${decided_by}` : ""}`;
}

function whyNotRun(run: RunRow): string {
  if (run.by !== undefined) return "it was allowed, but never started";
  // An earlier release does not say which.
  return run.reason ?? "its request timed out, was withdrawn, or ended with a restart of the daemon";
}
