//! Reading a session: replies and screens.

use std::io;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use regex::Regex;
use shelld_keeper::channel::Extent;
use shelld_protocol::{
    Cursor, EndReason, ErrorKind, Format, Overflow, Reply, RpcError, Screen, ScreenFormat, Span, State, Timestamp,
    Until, limits,
};
use shelld_terminal::{Excerpt, Follower, Log, Masking, Secrets, View};

use super::handle::Session;
use super::output::{STDERR, STDOUT};
use super::run::{Run, RunProgress};
use super::state::{Event, Phase};
use crate::util::sync::{blocking, blocking_if, lock};

/// Up to this much of a log is read without leaving the runtime.
pub(super) const LIGHT_READ_BYTES: u64 = 16 << 10;
/// The log of a session that ended less than this long ago is taken to be in the system's cache.
const RECENT_MS: u64 = 1000;

/// Which output a reply is to hold.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// The command to wait for. Without one, only output is waited for, and the reply tells of the latest command.
    pub run: Option<Arc<Run>>,
    pub stream: usize,
    pub start: u64,
    pub end: Option<u64>,
    /// The output stops where the run's does.
    pub ends_with_run: bool,
    pub last_lines: Option<usize>,
}

/// What a call waits for, and how it wants the output.
#[derive(Debug, Clone)]
pub struct ReplyOptions {
    pub wait: Duration,
    pub until: Until,
    pub pattern: Option<Regex>,
    pub max_bytes: usize,
    pub format: Format,
    pub overflow: Overflow,
    pub returns_if_blocked: bool,
    pub mask: bool,
}

impl Default for ReplyOptions {
    /// Gives clean text at once.
    fn default() -> Self {
        Self {
            wait: Duration::ZERO,
            until: Until::Settled,
            pattern: None,
            max_bytes: limits::DEFAULT_OUTPUT_BYTES,
            format: Format::Text,
            overflow: Overflow::Elide,
            returns_if_blocked: false,
            mask: false,
        }
    }
}

/// A session at one instant, so that a reply's state, exit code and output agree.
pub(super) struct Snapshot {
    pub phase: Phase,
    pub extent: Extent,
    /// Where the selection ends so far.
    pub end: u64,
    /// Nothing will follow `end`.
    is_complete: bool,
    pub run: Option<Arc<Run>>,
    /// Set if that run has ended.
    pub ended_run: Option<RunProgress>,
    pub cols: u16,
    is_full_screen: bool,
    /// The session ended a while ago, so the system may no longer have its files in memory.
    may_be_on_disk_only: bool,
    public_state: State,
    cwd: PathBuf,
    end_reason: Option<EndReason>,
}

pub(super) struct SelectedOutput {
    pub excerpt: Excerpt,
    start: u64,
    /// How much of the selection is no longer kept.
    lost_bytes: u64,
}

impl Snapshot {
    pub fn take(session: &Session, selection: &Selection) -> Self {
        let state = session.state();
        let run = selection.run.clone().or_else(|| session.latest_run());
        let progress = run.as_ref().map(|run| run.progress());
        let extent = state.record.logs[selection.stream];

        let final_end = match progress.and_then(|progress| progress.end) {
            Some(run_end) if selection.ends_with_run && selection.stream == STDOUT => Some(run_end.min(extent.end)),
            _ if state.phase == Phase::Finished => Some(extent.end),
            _ => None,
        };
        let available_end = final_end.unwrap_or(extent.end);
        let wanted_end = selection.end.map_or(available_end, |end| end.min(available_end));
        let end = wanted_end.max(selection.start.min(extent.end));
        Self {
            phase: state.phase,
            extent,
            end,
            is_complete: final_end == Some(end),
            run,
            ended_run: progress.filter(|progress| !progress.is_running),
            cols: state.cols(),
            is_full_screen: state.phase == Phase::Running && state.modes.alternate,
            may_be_on_disk_only: state.phase == Phase::Finished && !state.record.row.ended_at.is_some_and(is_recent),
            public_state: state.public_state(),
            cwd: state.record.row.cwd.clone(),
            end_reason: state.record.row.end_reason,
        }
    }

    /// The log as it is to be read at this instant: masked, if there are `secrets`.
    pub fn masked<'a>(&self, log: Log<'a>, secrets: Option<&'a Secrets>) -> Log<'a> {
        let is_complete = self.phase == Phase::Finished;
        Log { masking: secrets.map(|secrets| Masking { secrets, end: self.extent.end, is_complete }), ..log }
    }

    pub fn read(
        &self,
        session: &Session,
        selection: &Selection,
        options: &ReplyOptions,
    ) -> Result<SelectedOutput, RpcError> {
        let view =
            View { format: options.format, max_bytes: options.max_bytes, complete: self.is_complete, cols: self.cols };
        let end = self.end;
        let wanted_start = selection.start.min(end);
        let secrets = session.secrets_if(options.mask);
        let render = |log: Log<'_>| {
            let log = self.masked(log, secrets.as_ref());
            let first_kept = wanted_start.max(log.first).min(end);
            let start = match selection.last_lines {
                Some(count) => log.last_lines(first_kept..end, count, &view)?,
                None => first_kept,
            };
            let lost_bytes = if start == first_kept { first_kept - wanted_start } else { 0 };
            Ok(SelectedOutput { excerpt: excerpt(&log, start..end, &view, options)?, start, lost_bytes })
        };
        let has_work = end > wanted_start;
        let is_heavy = end - wanted_start > LIGHT_READ_BYTES || has_work && (self.may_be_on_disk_only || options.mask);
        blocking_if(is_heavy, || read_log(session, selection.stream, self.extent, render))
    }
}

pub fn reply(
    session: &Session,
    selection: &Selection,
    options: &ReplyOptions,
    matched_stream: Option<usize>,
) -> Result<Reply, RpcError> {
    let snapshot = Snapshot::take(session, selection);
    let SelectedOutput { excerpt, start, lost_bytes } = snapshot.read(session, selection, options)?;
    // A match beyond this page belongs to a later one.
    let is_on_page = |pattern: &Regex| {
        let may_be_beyond = excerpt.more && options.format == Format::Text && matched_stream == Some(selection.stream);
        !may_be_beyond || blocking(|| pattern.is_match(&excerpt.output))
    };
    let mut reply = Reply {
        session: session.id.clone(),
        state: snapshot.public_state,
        matched: matched_stream.is_some() && options.pattern.as_ref().is_some_and(is_on_page),
        start: Cursor(start),
        cursor: Cursor(excerpt.cursor),
        more: excerpt.more,
        omitted: excerpt.omitted.map(span),
        output: excerpt.output,
        lost_bytes: unless_zero(lost_bytes),
        jobs: Some(count_jobs(session)),
        confined: session.is_confined(),
        outside: snapshot.run.as_ref().is_some_and(|run| run.is_outside),
        blocked: snapshot.run.as_ref().and_then(|run| run.blocked()),
        run: snapshot.run.map(|run| run.id.clone()),
        cwd: Some(snapshot.cwd),
        end_reason: snapshot.end_reason,
        ..Reply::default()
    };
    if let Some(run) = snapshot.ended_run {
        reply.exit_code = run.exit_code;
        reply.signal = run.signal;
        reply.duration_ms = run.duration_ms;
        reply.interrupted = run.was_interrupted;
    }
    if snapshot.is_full_screen {
        reply.screen = screen(session, ScreenFormat::Text, options.mask).ok().map(|screen| screen.text);
    }
    Ok(reply)
}

/// A shell starts no job between commands, so the walls' count at the end of the latest one still holds.
fn count_jobs(session: &Session) -> u32 {
    let has_none = session.latest_run().is_some_and(|run| run.left_no_jobs.get().is_some());
    if has_none { 0 } else { session.count_jobs() }
}

/// Adds the error stream of a run on pipes, and gives the cursor after it.
pub fn add_stderr(session: &Session, reply: &mut Reply, start: u64, options: &ReplyOptions) -> Result<u64, RpcError> {
    let selection = Selection { stream: STDERR, start, ..Selection::default() };
    let options = ReplyOptions { overflow: Overflow::Elide, ..options.clone() };
    let excerpt = Snapshot::take(session, &selection).read(session, &selection, &options)?.excerpt;
    reply.stderr_omitted = excerpt.omitted.map(span);
    reply.stderr = Some(excerpt.output);
    Ok(excerpt.cursor)
}

pub fn screen(session: &Session, format: ScreenFormat, mask: bool) -> Result<Screen, RpcError> {
    session.require_terminal()?;
    blocking(|| {
        let mut live_follower = lock(&session.follower);
        let snapshot = Snapshot::take(session, &Selection::default());
        let extent = snapshot.extent;
        let secrets = session.secrets_if(mask);
        let (cols, rows) = session.state().record.size.unwrap_or((1, 1));
        read_log(session, STDOUT, extent, |log| {
            let log = snapshot.masked(log, secrets.as_ref());
            if let Some(follower) = live_follower.as_mut() {
                return render_screen(follower, &log, format);
            }
            // An ended session keeps no follower.
            let mut follower = Follower::new(cols, rows, log.first);
            follower.replay(&log.unmasked(), extent.end, &mut |_, _| {})?;
            render_screen(&mut follower, &log, format)
        })
    })
}

/// Where a command's output starts. If the shell is slow to take the command, it is where the log ends now.
pub async fn start_of(session: &Session, run: &Run) -> u64 {
    session.wait_until_started(run).await;
    run.progress().start.unwrap_or_else(|| session.state().record.logs[STDOUT].end)
}

/// Fails unless the cursor lies within the log.
pub fn check_cursor(session: &Session, cursor: Cursor, stream: usize) -> Result<u64, RpcError> {
    let end = session.state().record.logs[stream].end;
    if cursor.0 > end {
        return Err(RpcError::invalid_param(
            "cursor",
            format!("{} is past the end of the log, which is {end}", cursor.0),
        ));
    }
    Ok(cursor.0)
}

/// How far a client has read each stream.
pub fn default_cursors(session: &Session, client: &str) -> [u64; 2] {
    session.state().record.cursors.get(client).copied().unwrap_or_default()
}

/// Default cursors only ever move forward.
pub fn advance_default_cursors(session: &Session, client: &str, cursors: [u64; 2]) {
    session.apply(Event::CursorsMoved { client, cursors });
}

pub(super) fn read_log<T>(
    session: &Session,
    stream: usize,
    extent: Extent,
    read: impl FnMut(Log<'_>) -> io::Result<T>,
) -> Result<T, RpcError> {
    let log = &session.logs[stream];
    let result = log.read(extent, read);
    if session.is_finished() {
        // Ended sessions are many, and must hold no descriptors.
        log.disk.close_file();
    }
    result
        .map_err(|error| ErrorKind::Storage.because(format!("the log of {} cannot be read: {error}", session.label())))
}

fn render_screen(follower: &mut Follower, log: &Log<'_>, format: ScreenFormat) -> io::Result<Screen> {
    let screen = follower.screen(&log.unmasked())?;
    let (cols, rows) = follower.size();
    Ok(Screen {
        text: log.mask_screen(if format == ScreenFormat::Ansi { screen.ansi } else { screen.text })?,
        cursor_row: screen.cursor_row,
        cursor_col: screen.cursor_col,
        alternate: screen.alternate,
        cursor: Cursor(screen.cursor),
        cols,
        rows,
    })
}

fn excerpt(log: &Log<'_>, range: Range<u64>, view: &View, options: &ReplyOptions) -> io::Result<Excerpt> {
    if range.start == range.end {
        return Ok(Excerpt { output: String::new(), cursor: range.end, more: false, omitted: None });
    }
    match options.overflow {
        Overflow::Page if options.pattern.is_some() => page_of_whole_lines(log, range, view),
        Overflow::Page => log.page(range, view),
        Overflow::Elide => log.elide(range, view),
    }
}

/// A page that ends with a line if it can, so that a pattern does not fall between it and the next.
fn page_of_whole_lines(log: &Log<'_>, range: Range<u64>, view: &View) -> io::Result<Excerpt> {
    let page = log.page(range.clone(), view)?;
    if !page.more || page.output.ends_with('\n') || view.format == Format::Base64 {
        return Ok(page);
    }
    let view = View { complete: false, ..*view };
    let last_line_start = log.last_lines(range.start..page.cursor, 1, &view)?;
    if last_line_start <= range.start || last_line_start >= page.cursor {
        return Ok(page);
    }
    Ok(Excerpt { more: true, ..log.page(range.start..last_line_start, &view)? })
}

fn is_recent(moment: Timestamp) -> bool {
    moment.0.abs_diff(Timestamp::now().0) < RECENT_MS
}

fn span(range: Range<u64>) -> Span {
    Span { start: Cursor(range.start), end: Cursor(range.end) }
}

pub(super) fn unless_zero(count: u64) -> Option<u64> {
    if count > 0 { Some(count) } else { None }
}
