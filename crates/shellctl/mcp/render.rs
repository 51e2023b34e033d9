//! Results as text for a model: the output, then one line in brackets with the state and the next step.

use std::path::Path;

use shelld_client::Error;
use shelld_protocol::{
    Created, Cursor, EndReason, ErrorKind, Matches, ReadParams, Reply, SearchParams, SessionRow, State, Stream, escape,
    limits, shorten,
};

use super::changes;
use crate::{between_calls, blocked};

const COMMAND_CHARS: usize = 100;
const MATCHED_LINE_CHARS: usize = 500;

/// `session_key` is how the call named the session, and `read` is the call if it was a read. `changed_rows` stand in for
/// the screen.
pub fn reply(
    reply: &Reply,
    session_key: Option<&str>,
    workspace: &Path,
    read: Option<&ReadParams>,
    changed_rows: Option<&str>,
) -> String {
    let screen = if read.is_some_and(is_of_earlier_output) { None } else { changed_rows.or(reply.screen.as_deref()) };
    let mut facts: Vec<String> = Vec::new();
    match changed_rows {
        Some("") => facts.push("full screen, unchanged: terminal_read shows it".into()),
        Some(_) => facts.push("full screen, only the rows that changed: terminal_read shows all".into()),
        None if screen.is_some() => facts.push("full screen".into()),
        None => {}
    }
    if reply.matched {
        facts.push("pattern matched".into());
    }
    // The end of the command before would pass for that of the line being typed.
    if reply.pending_input.is_none() {
        if reply.interrupted {
            facts.push("interrupted".into());
        }
        if let Some(code) = reply.exit_code {
            facts.push(format!("exit code {code}"));
        }
    }
    if reply.outside {
        facts.push("outside the walls".into());
    }
    facts.extend(blocked_facts(reply).iter().map(|fact| escape(fact)));
    if reply.pending_input.is_none() {
        facts.extend(changes::fact(reply));
    }
    facts.extend(between_calls::facts(reply));
    if let Some(bytes) = reply.lost_bytes {
        facts.push(format!("{bytes} earlier bytes are no longer kept"));
    }
    if session_key.is_some() || !tells_whole_one_shot(reply) {
        facts.push(state(reply, session_key.unwrap_or(&reply.session.0), workspace));
    }
    if let Some(typed) = &reply.pending_input {
        facts.push(format!("not run yet: {:?}; terminal_send the rest, or ctrl-c", shorten(typed, COMMAND_CHARS)));
    }
    if reply.more {
        let end = read.and_then(|read| read.end).map_or(String::new(), |end| format!(" end={}", end.0));
        let stream = stream_argument(read.and_then(|read| read.stream));
        facts.push(format!("more follows: terminal_read {stream}cursor={}{end}", reply.cursor.0));
    } else if reply.omitted.is_some() && screen.is_none() {
        facts.push("terminal_search or terminal_read reaches what was omitted".into());
    }
    with_status(screen.map_or(&reply.output, |screen| screen.trim_end()), &facts.join("; "))
}

pub fn is_of_earlier_output(read: &ReadParams) -> bool {
    read.cursor.is_some() || read.last_lines.is_some()
}

pub fn unread(output: &str, start: Cursor) -> String {
    let heading = format!("[printed since your last call, from cursor {}:]", start.0);
    format!("{heading}\n{}\n", with_status(output, "this command:"))
}

/// Says what the walls have stopped, each kind with its next step.
fn blocked_facts(reply: &Reply) -> Vec<String> {
    let mut facts = Vec::new();
    if let Some(acts) = blocked::stopped_file_access(reply) {
        facts.push(format!("the walls blocked {acts}: if that is needed, repeat terminal_run with outside: true"));
        facts.extend(blocked::advice_on_env_file(reply).map(String::from));
    }
    if let Some(acts) = blocked::stopped_connections(reply) {
        facts.push(format!("the walls blocked {acts}: only the user can allow a host, so tell them if you need it"));
    }
    let requests = blocked::awaited_requests(reply);
    if !requests.is_empty() {
        facts.push(format!(
            "connecting to {} waits for the user, who can run `{}` (--all-hosts for the rest of an install): \
             tell them, then wait with terminal_read, and do not run it again",
            blocked::waiting_hosts(reply, &requests),
            blocked::approve_command(&requests),
        ));
    }
    facts
}

/// Whether the session is over and the reply holds all of it, so that the model has no use for its name.
fn tells_whole_one_shot(reply: &Reply) -> bool {
    let has_ended = reply.state == State::Exited && reply.end_reason == Some(EndReason::Exit);
    has_ended && reply.exit_code.is_some() && reply.omitted.is_none() && reply.jobs.unwrap_or(0) == 0
}

fn state(reply: &Reply, session: &str, workspace: &Path) -> String {
    let jobs = jobs(reply.jobs.unwrap_or(0));
    match reply.state {
        State::Idle => format!("session {session} is idle{}{jobs}", in_folder(reply.cwd.as_deref(), workspace)),
        State::WaitingForInput => format!("session {session} is waiting for input: answer with terminal_send"),
        State::WaitingForSecret => format!(
            "session {session} is waiting for a password: ask the user to type it with `shellctl attach {}`, \
             or terminal_send one that you were given, with secret=true",
            reply.session
        ),
        State::Exited if !jobs.is_empty() => format!("session {session} has ended{jobs}, which terminal_close stops"),
        State::Exited => match reply.end_reason {
            Some(EndReason::Closed) => format!("session {session} was closed"),
            Some(EndReason::Evicted) => format!("session {session} was closed to make room for newer ones"),
            Some(EndReason::Lost) => format!("session {session} was lost, as in a reboot"),
            _ => format!("session {session} has ended"),
        },
        State::Running | State::Unknown => format!(
            "session {session} is still running: terminal_read with wait_ms waits for it, terminal_interrupt stops it"
        ),
    }
}

pub fn created(created: &Created) -> String {
    let session = created.name.as_ref().unwrap_or(&created.session.0);
    let cwd = created.cwd.display();
    let evicted: String = created.evicted.iter().map(|old| format!("; {old} was closed to make room")).collect();
    let rc_note = created.rc_note.as_ref().map(|note| format!("; {}", escape(note))).unwrap_or_default();
    format!("[session {session} is idle in {cwd}: pass it to terminal_run{evicted}{rc_note}]")
}

pub fn sessions(rows: &[SessionRow], workspace: &Path) -> String {
    let line = |row: &SessionRow| {
        let name =
            row.name.as_ref().map_or(row.session.0.clone(), |name| format!("{} ({})", escape(name), row.session));
        let state = row.state.as_str().replace('_', " ");
        let folder = in_folder(Some(&row.cwd), workspace);
        let command = row.command.as_ref().map(|command| escape(&shorten(command, COMMAND_CHARS)));
        let command = match (command, row.exit_code) {
            (Some(command), Some(code)) => format!("; exit code {code} from `{command}`"),
            (Some(command), None) => format!("; `{command}`"),
            (None, _) => String::new(),
        };
        let walls = if row.confined { ", confined" } else { "" };
        format!("{name}: {state}{folder}{walls}{}{command}\n", jobs(row.jobs))
    };
    let lines: String = rows.iter().map(line).collect();
    let workspace = workspace.display();
    match rows.len() {
        0 => format!("[no sessions in {workspace}: terminal_create starts one]"),
        count => format!("{lines}[{} in {workspace}]", counted(count, "session", "sessions")),
    }
}

pub fn matches(found: &Matches, search: &SearchParams) -> String {
    let mut text = String::new();
    let mut shown = 0;
    for hit in &found.matches {
        if text.len() >= limits::DEFAULT_OUTPUT_BYTES {
            break;
        }
        let around = |lines: &Option<Vec<String>>| -> String {
            lines.iter().flatten().map(|line| format!("  {}\n", shorten(line, MATCHED_LINE_CHARS))).collect()
        };
        let line = shorten(&hit.text, MATCHED_LINE_CHARS);
        let stream = if hit.stream == Some(Stream::Stderr) { "stderr " } else { "" };
        text += &format!("{}{stream}{}: {line}\n{}", around(&hit.before), hit.cursor.0, around(&hit.after));
        shown += 1;
    }
    let (shown, cut) = found.matches.split_at(shown);
    let mut status = counted(shown.len(), "match", "matches");
    if !shown.is_empty() {
        status += ", each after its cursor for terminal_read";
    }
    if shown.iter().any(|hit| hit.stream == Some(Stream::Stderr)) {
        status += ", with stream=stderr where it is marked";
    }
    if let Some(bytes) = found.lost_bytes {
        status += &format!("; {bytes} earlier bytes are no longer kept");
    }
    // Each stream has its own cursors, and goes on at its first match that was cut, or else where the daemon stopped.
    let searched_stream = search.stream.filter(|stream| *stream == Stream::Stderr);
    for stream in [None, Some(Stream::Stderr)] {
        let stopped_at = if stream == searched_stream {
            found.more.then_some(found.cursor)
        } else {
            stream.and(found.stderr_cursor)
        };
        let first_cut = cut.iter().find(|hit| hit.stream == stream).map(|hit| hit.cursor);
        if let Some(cursor) = first_cut.or(stopped_at) {
            status += &format!("; more may follow: terminal_search {}cursor={}", stream_argument(stream), cursor.0);
        }
    }
    with_status(&text, &status)
}

fn stream_argument(stream: Option<Stream>) -> &'static str {
    if stream == Some(Stream::Stderr) { "stream=stderr " } else { "" }
}

pub fn error(error: &Error) -> String {
    const CHECK_FIRST: &str = "A command that had started goes on: look with terminal_list before you repeat the call.";
    let advice = match (error, error.kind()) {
        (Error::Disconnected | Error::Unresponsive, _) => CHECK_FIRST,
        (_, Some(ErrorKind::Cancelled)) => return format!("The call was cut short. {CHECK_FIRST}"),
        (_, Some(ErrorKind::ApprovalPending)) => {
            "Nothing has run. Give the user that command for a terminal of their own; you cannot approve it yourself."
        }
        (_, Some(ErrorKind::Denied)) => "Nothing has run. Do not try it another way; tell the user if you need it.",
        (_, Some(ErrorKind::Busy)) => "terminal_send types into it, and terminal_run without `session` runs beside it.",
        (_, Some(ErrorKind::NotFound)) => "terminal_list shows the sessions.",
        (_, Some(ErrorKind::Exited)) => "terminal_read still shows its output.",
        (_, Some(_)) => return error.to_string(),
        (_, None) => "The user can run `shellctl doctor` to see why.",
    };
    format!("{error}\n[{advice}]")
}

fn with_status(text: &str, status: &str) -> String {
    let line_end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    format!("{text}{line_end}[{status}]")
}

/// Says nothing of the folder that the model takes for granted.
fn in_folder(cwd: Option<&Path>, workspace: &Path) -> String {
    let is_elsewhere = |cwd: &&Path| *cwd != workspace && workspace.canonicalize().ok().as_deref() != Some(cwd);
    cwd.filter(is_elsewhere).map_or(String::new(), |cwd| format!(" in {}", escape(&cwd.to_string_lossy())))
}

fn jobs(count: u32) -> String {
    match count {
        0 => String::new(),
        _ => format!(", with {}", counted(count as usize, "background process", "background processes")),
    }
}

fn counted(count: usize, one: &str, several: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { several })
}
