//! Prints a session's output as it comes, with nothing left out, until there is a reason to stop.
//!
//! Every read names its cursor, so following survives a restart of the daemon.

mod ctrl_c;
mod printer;
mod stop;

use std::time::{Duration, Instant};

pub use ctrl_c::CtrlCForwarder;
use printer::Printer;
use shelld_client::Client;
use shelld_protocol::{Cursor, Format, Overflow, ReadParams, Reply, RunId, Span, State, Stream, Until};
pub use stop::{StopReason, Stopped, suggest_next_step};
use stop::{has_output, needs_input};

use crate::ask::WaitingConnections;
use crate::context::Target;
use crate::failure::Result;
use crate::flags::millis;
use crate::{between_calls, show, term};

/// How much output one read asks for.
pub const PAGE_BYTES: usize = 256 << 10;
/// How much output a call asks for when it will not use the output.
pub const IGNORED_OUTPUT_BYTES: usize = 256;
/// How long one read waits when there is no deadline.
pub const LONG_WAIT: Duration = Duration::from_secs(3600);
/// How long output is collected before it is printed. A line that is redrawn within that time is printed once.
pub const BATCH_INTERVAL: Duration = Duration::from_millis(100);
/// How often a silent command is checked, because it may begin to wait for input without printing anything.
const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// How far before the latest reply a match of the pattern may begin.
const PATTERN_LOOKBACK_BYTES: u64 = 64 << 10;

/// What output to follow, and until when.
pub struct Follower {
    /// Every read starts from these params: the session, and optionally `run`, `end`, `stream` and `format`.
    pub base_params: ReadParams,
    pub until: Until,
    pub pattern: Option<String>,
    pub deadline: Option<Instant>,
    /// Whether to go on at an idle shell, whose background jobs may print.
    pub continues_when_idle: bool,
    /// Whether to also copy the error stream of a run on pipes.
    pub copies_stderr: bool,
}

/// What has been searched of one stream. The next search repeats it, because a match may span two replies.
struct SearchedRange {
    stream: Option<Stream>,
    start: Cursor,
    end: Cursor,
}

impl Follower {
    pub fn new(base_params: ReadParams, until: Until, pattern: Option<String>, timeout: Option<Duration>) -> Self {
        let deadline = timeout.map(|timeout| Instant::now() + timeout);
        Self { base_params, until, pattern, deadline, continues_when_idle: false, copies_stderr: false }
    }

    /// Prints `first_reply` and the output that follows it.
    pub fn follow(
        mut self,
        client: &mut Client,
        first_reply: Reply,
        connections: &mut WaitingConnections,
    ) -> Result<Stopped> {
        // The id replaces a name, because the name may pass to another session.
        self.base_params.session = Some(first_reply.session.0.clone());
        note_between_calls(&first_reply);
        let mut printer = Printer::new(&self.base_params, self.copies_stderr);
        let mut reply = first_reply;
        let mut waited_for = Until::Output;
        let mut in_output = SearchedRange { stream: self.base_params.stream, start: reply.start, end: reply.start };
        let mut in_stderr = SearchedRange { stream: Some(Stream::Stderr), start: Cursor(0), end: Cursor(0) };
        // Stopping at this cursor makes the deadline hold against a command that never pauses.
        let mut log_end_at_deadline = None;
        loop {
            printer.print(client, &reply, waited_for)?;
            if connections.update(&reply) {
                printer.flush()?;
                self.outside_deadline(|| connections.ask_or_tell(&reply))?;
            }
            let has_matched = reply.matched
                || self.pattern_matches(client, &mut in_output, reply.cursor)?
                || self.pattern_matches(client, &mut in_stderr, printer.stderr_cursor().unwrap_or_default())?;
            let stop_reason = if has_matched {
                Some(StopReason::Matched)
            } else {
                self.stop_reason(&reply, waited_for, log_end_at_deadline)
            };
            if let Some(reason) = stop_reason {
                printer.flush()?;
                return Ok(Stopped { reason, last_reply: reply });
            }
            if self.is_past_deadline() && log_end_at_deadline.is_none() {
                log_end_at_deadline = Some(self.end_of_log(client, reply.cursor)?);
            }
            // The two kinds of wait take turns. Only a wait for `settled` tells for sure that the command needs input,
            // and only a wait for `output` costs nothing while the command is silent.
            waited_for = if reply.more || waited_for == Until::Output { Until::Settled } else { Until::Output };
            let mut params = ReadParams {
                until: Some(waited_for),
                wait_ms: Some(millis(self.next_timeout(waited_for, &printer))),
                ..self.page_params(reply.cursor)
            };
            connections.prepare_read(&mut params);
            reply = client.read_resuming(&params)?.value;
        }
    }

    /// Runs `ask`, whose time does not count towards the deadline.
    pub fn outside_deadline(&mut self, ask: impl FnOnce() -> Result<()>) -> Result<()> {
        let began = Instant::now();
        ask()?;
        self.deadline = self.deadline.map(|deadline| deadline + began.elapsed());
        Ok(())
    }

    /// The time until the deadline, if there is one.
    pub fn time_left(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn is_past_deadline(&self) -> bool {
        self.time_left() == Some(Duration::ZERO)
    }

    fn page_params(&self, cursor: Cursor) -> ReadParams {
        ReadParams { cursor: Some(cursor), max_bytes: Some(PAGE_BYTES), ..self.base_params.clone() }
    }

    /// How long the next read may wait for `wait_for`.
    fn next_timeout(&self, wait_for: Until, printer: &Printer) -> Duration {
        // Output in the error stream ends no wait, so a pattern is looked for there between short ones.
        let timeout = if wait_for != Until::Output || self.copies_stderr && self.pattern.is_some() {
            BATCH_INTERVAL
        } else if self.until == Until::Settled || printer.needs_polling() {
            POLL_INTERVAL
        } else {
            LONG_WAIT
        };
        match self.time_left() {
            Some(time_left) => timeout.min(time_left),
            None => timeout,
        }
    }

    /// Returns the reason to stop after `reply`, if there is one other than the pattern.
    fn stop_reason(&self, reply: &Reply, waited_for: Until, log_end_at_deadline: Option<Cursor>) -> Option<StopReason> {
        let has_run_ended = self.base_params.run.is_some() && reply.exit_code.is_some();
        if reply.more {
            // The output of a command that has ended is printed whole, even after the deadline.
            let has_caught_up = log_end_at_deadline.is_some_and(|end| reply.cursor >= end);
            return if has_caught_up && !has_run_ended { Some(StopReason::TimedOut) } else { None };
        }
        let stops_at_idle_shell = reply.state == State::Idle && !self.continues_when_idle;
        if has_run_ended || reply.state == State::Exited || stops_at_idle_shell {
            return Some(StopReason::Ended);
        }
        if self.until == Until::Output && has_output(reply) {
            return Some(StopReason::Matched);
        }
        if self.until == Until::Settled && waited_for == Until::Settled && needs_input(reply) {
            return Some(StopReason::NeedsInput);
        }
        let is_at_requested_end = self.base_params.end.is_some_and(|end| reply.cursor >= end);
        if is_at_requested_end || self.is_past_deadline() {
            return Some(StopReason::TimedOut);
        }
        None
    }

    /// Asks the daemon whether the pattern matches in a stream that has been printed up to `end`.
    fn pattern_matches(&self, client: &mut Client, search: &mut SearchedRange, end: Cursor) -> Result<bool> {
        if self.pattern.is_none() || end == search.end {
            return Ok(false);
        }
        let params = ReadParams {
            end: Some(end),
            stream: search.stream,
            pattern: self.pattern.clone(),
            format: Some(Format::Text),
            overflow: Some(Overflow::Elide),
            ..self.page_params(search.start)
        };
        if search.end.0 - search.start.0 > PATTERN_LOOKBACK_BYTES {
            search.start = search.end;
        }
        search.end = end;
        Ok(client.read_resuming(&params)?.value.matched)
    }

    /// Asks the daemon where the log ends at this moment. The result is never before `cursor`.
    fn end_of_log(&self, client: &mut Client, cursor: Cursor) -> Result<Cursor> {
        let reply = client.read_resuming(&skip_to_end(self.page_params(cursor)))?.value;
        Ok(reply.cursor.max(cursor))
    }
}

/// Moves the default cursor past what was printed, so that the next `read` or `send` does not print it again.
pub fn advance_default_cursor(client: &Client, target: &Target, last_reply: &Reply, stream: Option<Stream>) {
    let target = target.with_id(&last_reply.session);
    let printed = ReadParams { end: Some(last_reply.cursor), stream, ..target.read_params() };
    if let Ok(reply) = client.call(&skip_to_end(printed)) {
        note_between_calls(&reply);
    }
}

/// Says on stderr what has happened in the session since the reply before this one.
pub fn note_between_calls(reply: &Reply) {
    if let Some(Span { start, end }) = &reply.unread {
        let read = format!("shellctl read {} --cursor {} --end {}", reply.session, start.0, end.0);
        show::note(format_args!("there is unread output from before this command: see `{read}`"));
    }
    // Whoever is at this terminal has most likely done the typing.
    let person_typed = reply.person_typed && !term::is_interactive();
    for fact in between_calls::facts(&Reply { person_typed, ended_jobs: reply.ended_jobs.clone(), ..Reply::default() })
    {
        show::note(fact);
    }
}

/// Lets a command outlive this program, which started it with `interrupt_on_disconnect`.
pub fn leave_running(client: &mut Client, target: &Target, run: Option<RunId>) -> Result<()> {
    let start = Some(Cursor(0));
    let params =
        ReadParams { run, cursor: start, end: start, interrupt_on_disconnect: Some(false), ..target.read_params() };
    client.read_resuming(&params)?;
    Ok(())
}

/// Changes a read so that it reaches its end in one call, and returns next to no output.
pub fn skip_to_end(params: ReadParams) -> ReadParams {
    ReadParams { last_lines: Some(1), overflow: Some(Overflow::Elide), max_bytes: Some(IGNORED_OUTPUT_BYTES), ..params }
}
