//! What has happened in a session since an agent's last reply: output, the end of a job or a prompt, a person's keys.

use shelld_os::Process;
use shelld_protocol::{Cursor, ErrorKind, Job, Reply, RpcError, Span, State, shorten};

use super::handle::Session;
use super::output::STDOUT;
use super::read::{ReplyOptions, Selection, Snapshot};
use super::run::Run;
use crate::approval::Caller;
use crate::util::sync::lock;

/// So many of a session's jobs are watched for each client.
const MAX_JOBS: usize = 32;
const COMMAND_CHARS: usize = 100;
/// More unread output than this is taken to have text, without a look.
const CHECKED_BYTES: u64 = 4 << 10;

pub fn note_input(session: &Session, caller: &Caller) {
    if caller.is_person {
        lock(&session.last_replies).person_inputs += 1;
    }
}

/// Fails, once, if the command that the agent last saw waiting for input is not the one that runs now.
pub fn refuse_late_answer(session: &Session, caller: &Caller, running: Option<&Run>) -> Result<(), RpcError> {
    if caller.is_person {
        return Ok(());
    }
    let mut last_replies = lock(&session.last_replies);
    let mut last = last_replies.take(client_name(caller));
    let ended = last.waiting_run.take_if(|waiting| running.is_none_or(|run| run.id != *waiting));
    last_replies.put(client_name(caller), last);
    let Some(run) = ended else { return Ok(()) };
    let message = format!("nothing was typed: run {run} of {} has ended since it asked for input", session.label());
    Err(ErrorKind::Exited.because(message))
}

/// The output before `end` that the client has not been given, unless it shows nothing or the client is new here.
pub fn unread_output(session: &Session, caller: &Caller, end: u64) -> Option<Span> {
    let start = session.state().record.cursors.get(client_name(caller))?[STDOUT];
    if start >= end {
        return None;
    }
    if end - start <= CHECKED_BYTES {
        let selection = Selection { start, end: Some(end), ..Selection::default() };
        let output = Snapshot::take(session, &selection).read(session, &selection, &ReplyOptions::default());
        if output.is_ok_and(|output| output.excerpt.output.trim().is_empty()) {
            return None;
        }
    }
    Some(Span { start: Cursor(start), end: Cursor(end) })
}

/// Adds what is new since the last reply that moved the agent's default cursor, and remembers this one in its place.
pub fn add_to_reply(session: &Session, caller: &Caller, reply: &mut Reply) {
    if caller.is_person {
        return;
    }
    let mut last_replies = lock(&session.last_replies);
    let mut last = last_replies.take(client_name(caller));
    reply.person_typed = last.person_inputs != last_replies.person_inputs;
    last.person_inputs = last_replies.person_inputs;
    last.waiting_run = if is_waiting(reply) { reply.run.clone() } else { None };
    if !last.jobs.is_empty() || reply.jobs.is_some_and(|count| count > 0) {
        let ended = update_jobs(session, reply, &mut last.jobs);
        reply.ended_jobs = if ended.is_empty() { None } else { Some(ended) };
    }
    last_replies.put(client_name(caller), last);
}

/// A reply that moves no cursor also tells an agent that its prompt is gone, if it reaches the end of the command.
pub fn note_other_reply(session: &Session, caller: &Caller, reply: &Reply) {
    let run_end = session.latest_run().and_then(|run| run.progress().end);
    if !caller.is_person && run_end.is_some_and(|end| reply.cursor.0 >= end) {
        lock(&session.last_replies).take_waiting_run(client_name(caller));
    }
}

fn is_waiting(reply: &Reply) -> bool {
    matches!(reply.state, State::WaitingForInput | State::WaitingForSecret) && reply.exit_code.is_none()
}

/// Brings the `known` jobs up to date, and gives those that have ended.
fn update_jobs(session: &Session, reply: &Reply, known: &mut Vec<(u32, Job)>) -> Vec<Job> {
    let processes = processes_besides_shell(session);
    let has_ended = |(group, _): &mut (u32, Job)| !processes.iter().any(|process| process.group == *group);
    let ended = known.extract_if(.., has_ended).map(|(_, job)| job).collect();

    // While a command runs, its own processes would pass for jobs.
    let has_only_jobs = matches!(reply.state, State::Idle | State::Exited);
    if has_only_jobs && reply.jobs.is_some_and(|count| count > 0) {
        let command = shorten(session.state().record.row.command.as_deref().unwrap_or_default(), COMMAND_CHARS);
        for process in processes {
            if known.len() < MAX_JOBS && !known.iter().any(|(group, _)| *group == process.group) {
                known.push((process.group, Job { pid: process.pid, command: command.clone() }));
            }
        }
    }
    ended
}

fn processes_besides_shell(session: &Session) -> Vec<Process> {
    let state = session.state();
    let Some(keeper) = state.keeper_pid else { return Vec::new() };
    let own = [Some(state.record.row.pid), state.init_pid];
    drop(state);
    let mut processes = shelld_os::descendants(keeper);
    processes.retain(|process| !process.zombie && !own.contains(&Some(process.pid)));
    processes
}

fn client_name(caller: &Caller) -> &str {
    caller.name.as_deref().unwrap_or_default()
}
