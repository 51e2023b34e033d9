/** What the model is told: the output, where things stand, and the next step. */

import { type Created, type Reply, type SessionRow, explainBlocked, isShelldError } from "shelld";
import { summary } from "../changes/describe";
import { isOn } from "../settings";
import { duration, messageOf, oneLine, shorten } from "../text";

const NAMED_FILES = 5;
const ADVICE = {
  toLeave: "repeat shelld_run with `outside: true`, which asks the user",
  toWait: "wait with shelld_read",
};

export function replyText(reply: Reply): string {
  const body = reply.screen === undefined ? reply.output : `The screen shows:\n${reply.screen}`;
  const { omitted } = reply;
  const run = reply.run ? `, run ${reply.run}` : "";
  const notes = [`session ${reply.session}${run}: ${statusText(reply)}`];
  notes.push(...wallsNotes(reply), ...changesNotes(reply), ...betweenCallsNotes(reply));
  if (reply.matched) notes.push("The pattern matched.");
  if (omitted) {
    notes.push(`For what was left out, call shelld_read with cursor ${omitted.start} and end ${omitted.end}.`);
  }
  if (reply.more) notes.push(`There is more: call shelld_read with cursor ${reply.cursor}.`);
  if (reply.lost_bytes) notes.push(`${reply.lost_bytes} bytes of older output are no longer kept.`);
  if (reply.pending_input) notes.push(`Held until its line is complete: ${JSON.stringify(reply.pending_input)}.`);
  if (reply.jobs) notes.push(`Background processes: ${reply.jobs}.`);
  // The status comes first, so that output cannot pass for it.
  return `[${notes.join(" ")}]\n${body}`;
}

function wallsNotes({ outside, blocked = [] }: Reply): string[] {
  const notes = outside ? ["It ran outside the walls."] : [];
  const explanation = explainBlocked(blocked, ADVICE);
  if (explanation) notes.push(explanation);
  // A program that loads its env file does so at every start, for which leaving the walls is no remedy.
  if (blocked.some(({ kind, target }) => kind === "read" && /\.(env|vars|flaskenv)/.test(target))) {
    notes.push("To let programs load that env file, the user can list it under `[confine] show` in policy.toml.");
  }
  return notes;
}

function changesNotes({ changes, not_recorded, pending_input }: Reply): string[] {
  // The changes of the command before would pass for those of the line that is being typed.
  if (pending_input) return [];
  if (not_recorded) return [`Its changes cannot be undone, because ${oneLine(not_recorded)}.`];
  return changes ? [`It changed ${summary(changes, NAMED_FILES)}.`] : [];
}

function betweenCallsNotes({ person_typed, ended_jobs = [], unread }: Reply): string[] {
  const notes = ended_jobs.map((job) => `The background job of \`${oneLine(job.command)}\` has ended.`);
  if (person_typed) notes.push("A person has typed in this session since your last call.");
  if (unread) notes.push(`For earlier output, call shelld_read with cursor ${unread.start} and end ${unread.end}.`);
  return notes;
}

function statusText(reply: Reply): string {
  if (reply.exit_code !== undefined) {
    const time = reply.duration_ms === undefined ? "" : ` after ${duration(reply.duration_ms)}`;
    const shell = reply.state === "idle" ? ` The shell is idle in ${oneLine(reply.cwd ?? "its folder")}.` : "";
    return `${reply.interrupted ? "interrupted, " : ""}exit code ${reply.exit_code}${time}.${shell}`;
  }
  switch (reply.state) {
    case "running":
      return "still running. Wait with shelld_read, or stop it with shelld_interrupt.";
    case "waiting_for_input":
      return "waiting for input. Answer with shelld_send.";
    case "waiting_for_secret": {
      const how = isOn("passwordPrompt.enabled")
        ? "The editor offers the user a masked box for it"
        : `The user can type it after \`shellctl attach ${reply.session}\``;
      return `waiting for a password. ${how}, so do not ask for it in the chat. Wait with shelld_read and until "exit".`;
    }
    case "exited":
      return `ended (${reply.end_reason ?? "exit"}).`;
    default:
      return `${reply.state}.`;
  }
}

export function createdText({ session, cwd, confined, evicted, rc_note }: Created): string {
  const notes = [`Session ${session} is ready in ${oneLine(cwd)}${confined ? ", inside the walls" : ""}.`];
  if (evicted.length > 0) notes.push(`Closed to make room: ${evicted.join(", ")}.`);
  if (rc_note) notes.push(oneLine(rc_note));
  return notes.join(" ");
}

export function sessionsText(sessions: SessionRow[]): string {
  const line = (row: SessionRow) => {
    const name = row.name ? ` (${row.name})` : "";
    const command = row.command ? `; latest command: ${shorten(row.command, 200)}` : "";
    return oneLine(`${row.session}${name}: ${row.state} in ${row.cwd}${row.confined ? ", confined" : ""}${command}`);
  };
  return sessions.map(line).join("\n") || "There are no sessions.";
}

export function failureText(error: unknown): string {
  if (isShelldError(error, "denied")) {
    return `Denied, and nothing was done: ${error.message} Do not try another way to the same end.`;
  }
  if (isShelldError(error, "approval_pending")) {
    return "Nobody answered the request for approval, and nothing was done. Ask the user how to go on.";
  }
  return `Error: ${messageOf(error)}`;
}
