//! Prints a session's output as it comes, with nothing left out, until there is a reason to stop.
//!
//! Every read names its cursor, so following survives a restart of the daemon.

mod ctrl_c;
mod printer;

use std::time::{Duration, Instant};

pub use ctrl_c::CtrlC;
use printer::Printer;
use shelld_client::Client;
use shelld_protocol::{Cursor, Format, Overflow, ReadParams, Reply, State, Stream, Until};

use crate::context::Target;
use crate::failure::{Result, exit};
use crate::flags::millis;
use crate::show;

/// The text of one read.
pub const PAGE_BYTES: usize = 256 << 10;
/// For a read whose text is not wanted.
pub const GLANCE_BYTES: usize = 256;
/// One wait when there is no deadline.
pub const LONG_WAIT: Duration = Duration::from_secs(3600);
/// How long output gathers before it is printed, which is when redrawn lines collapse.
pub const GATHER: Duration = Duration::from_millis(100);
/// How long a silent command goes unchecked. It may begin to wait for input without printing anything.
const QUIET: Duration = Duration::from_secs(1);
/// How far back a pattern may begin.
const PATTERN_REACH: u64 = 64 << 10;

/// Why following stopped.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Ended,
    Waiting,
    /// The pattern matched, or the awaited output came.
    Found,
    TimedOut,
}

/// What to follow, and until when.
pub struct Plan {
    /// The session, and optionally `run`, `end`, `stream` and `format`.
    pub source: ReadParams,
    pub until: Until,
    pub pattern: Option<String>,
    pub deadline: Option<Instant>,
    /// Go on at an idle shell, whose background jobs may print.
    pub outlasts_command: bool,
    /// Also copy the error stream of a run on pipes.
    pub with_stderr: bool,
}

impl Plan {
    pub fn new(source: ReadParams, until: Until, pattern: Option<String>, wait: Option<Duration>) -> Self {
        let deadline = wait.map(|wait| Instant::now() + wait);
        Self { source, until, pattern, deadline, outlasts_command: false, with_stderr: false }
    }

    /// Prints `first` and what follows it. Gives the last reply.
    pub fn follow(mut self, client: &mut Client, first: Reply) -> Result<(Stop, Reply)> {
        self.source.session.clone_from(&first.session.0);
        let mut printer = Printer::new(&self.source, self.with_stderr);
        let (mut reply, mut waited_for) = (first, Until::Output);
        let (mut pattern_from, mut cutoff) = (reply.start, None);
        loop {
            printer.print(client, &reply, waited_for == Until::Output)?;
            let stop = match self.has_matched(client, &mut pattern_from, &reply)? {
                true => Some(Stop::Found),
                false => self.stop(&reply, waited_for, cutoff),
            };
            if let Some(stop) = stop {
                printer.flush()?;
                return Ok((stop, reply));
            }
            if self.is_overdue() && cutoff.is_none() {
                cutoff = Some(self.end_of_log(client, reply.cursor)?);
            }
            // Only a wait for `settled` tells for sure that input is wanted, and only one for `output` is free.
            waited_for = if reply.more || waited_for == Until::Output { Until::Settled } else { Until::Output };
            let is_watchful = self.until == Until::Settled || printer.wants_turn();
            let wait = match waited_for {
                Until::Output if is_watchful => QUIET,
                Until::Output => LONG_WAIT,
                _ => GATHER,
            };
            let page = ReadParams { until: Some(waited_for), wait_ms: self.wait_ms(wait), ..self.page(reply.cursor) };
            reply = client.read_resuming(&page)?.value;
        }
    }

    fn page(&self, cursor: Cursor) -> ReadParams {
        ReadParams { cursor: Some(cursor), max_bytes: Some(PAGE_BYTES), ..self.source.clone() }
    }

    fn wait_ms(&self, longest: Duration) -> Option<u64> {
        let left = self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Some(millis(left.unwrap_or(longest).min(longest)))
    }

    fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn stop(&self, reply: &Reply, waited_for: Until, cutoff: Option<Cursor>) -> Option<Stop> {
        let has_run_ended = self.source.run.is_some() && reply.exit_code.is_some();
        if reply.more {
            (!has_run_ended && cutoff.is_some_and(|cutoff| reply.cursor >= cutoff)).then_some(Stop::TimedOut)
        } else if has_run_ended || reply.state == State::Exited || reply.state == State::Idle && !self.outlasts_command
        {
            Some(Stop::Ended)
        } else if self.until == Until::Output && reply.cursor > reply.start {
            Some(Stop::Found)
        } else if self.until == Until::Settled && waited_for == Until::Settled && is_waiting(reply) {
            Some(Stop::Waiting)
        } else {
            (self.source.end.is_some_and(|end| reply.cursor >= end) || self.is_overdue()).then_some(Stop::TimedOut)
        }
    }

    /// Asks the daemon over a stretch that reaches back, since a match may straddle two replies.
    fn has_matched(&self, client: &mut Client, from: &mut Cursor, reply: &Reply) -> Result<bool> {
        if self.pattern.is_none() || reply.matched || reply.cursor == reply.start {
            return Ok(reply.matched);
        }
        let stretch = ReadParams {
            end: Some(reply.cursor),
            pattern: self.pattern.clone(),
            format: Some(Format::Text),
            overflow: Some(Overflow::Elide),
            ..self.page(*from)
        };
        if reply.start.0 - from.0 > PATTERN_REACH {
            *from = reply.start;
        }
        Ok(client.read_resuming(&stretch)?.value.matched)
    }

    /// Where the log ends now. Stopping there lets a deadline hold against a command that never pauses.
    fn end_of_log(&self, client: &mut Client, cursor: Cursor) -> Result<Cursor> {
        let overflow = Some(Overflow::Elide);
        let tail = ReadParams { last_lines: Some(1), overflow, max_bytes: Some(GLANCE_BYTES), ..self.page(cursor) };
        Ok(client.read_resuming(&tail)?.value.cursor.max(cursor))
    }
}

pub fn is_waiting(reply: &Reply) -> bool {
    matches!(reply.state, State::WaitingForInput | State::WaitingForSecret)
}

/// Why the daemon's own wait ended, for a call that is made once.
pub fn stop_of(reply: &Reply, until: Until) -> Stop {
    if reply.matched {
        Stop::Found
    } else if reply.exit_code.is_some() || matches!(reply.state, State::Idle | State::Exited) {
        Stop::Ended
    } else if until == Until::Output && reply.cursor > reply.start {
        Stop::Found
    } else if until == Until::Settled && is_waiting(reply) {
        Stop::Waiting
    } else {
        Stop::TimedOut
    }
}

/// Moves the default cursor past what was printed, so that the next `read` or `send` does not print it again.
pub fn mark_read(client: &Client, target: &Target, last: &Reply, stream: Option<Stream>) {
    let (end, overflow) = (Some(last.cursor), Some(Overflow::Elide));
    let tail = ReadParams { end, stream, overflow, last_lines: Some(1), ..target.by_id(&last.session).read() };
    let _ = client.call(&ReadParams { max_bytes: Some(GLANCE_BYTES), ..tail });
}

/// Says what to do about a command that has not ended, and gives the exit code.
pub fn conclude(stop: Stop, last: &Reply, session: &str) -> i32 {
    let session = shlex::try_quote(session).unwrap_or_default();
    match (stop, last.exit_code) {
        (_, Some(code)) => return code,
        (Stop::Ended, None) => {
            let reason = last.end_reason.map_or("ended", |reason| reason.as_str());
            show::note(format_args!("the command gave no exit code: its session is over ({reason})"));
            return exit::FAILED;
        }
        _ if last.state == State::WaitingForSecret => show::note(format_args!(
            "the command waits for a password; a person can give it with `shellctl send {session} --secret`"
        )),
        _ if last.state == State::WaitingForInput => show::note(format_args!(
            "the command waits for input; answer with `shellctl send {session} TEXT`, \
             or stop it with `shellctl interrupt {session}`"
        )),
        _ => show::note(format_args!(
            "the command is still running; follow it with `shellctl read {session} --follow`, \
             or stop it with `shellctl interrupt {session}`"
        )),
    }
    if stop == Stop::Found { 0 } else { exit::STILL_RUNNING }
}
