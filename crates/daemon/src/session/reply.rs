//! Reading a session: replies, screens and searches.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use regex::Regex;
use shelld_keeper::channel::Extent;
use shelld_protocol::{
    self as protocol, Cursor, EndReason, ErrorKind, Format, Match, Matches, Overflow, Reply, RpcError, RunId, Span,
};
use shelld_terminal::{Excerpt, Follower, Log, Snapshot, View};

use super::wait::LIGHT_READ_BYTES;
use super::{Phase, Range, Run, Session, Watch};
use crate::sync::{blocking, blocking_if, lock};

/// A read starts again this often when the log is trimmed under it.
const READ_ATTEMPTS: usize = 8;

/// A session at one instant, so that a reply's state, exit code and output agree.
pub(super) struct Moment {
    pub phase: Phase,
    pub first: u64,
    /// Where the range ends so far.
    pub end: u64,
    pub run_ended: bool,
    /// Nothing will follow `end`.
    complete: bool,
    extent: Extent,
    cols: u16,
    full_screen: bool,
    shown: protocol::State,
    cwd: PathBuf,
    end_reason: Option<EndReason>,
    run: Option<Arc<Run>>,
}

pub(super) struct Piece {
    pub excerpt: Excerpt,
    start: u64,
    lost: u64,
}

impl Session {
    /// Without `run`, it is about the latest one.
    pub(super) fn moment(&self, run: Option<&Arc<Run>>, range: Range) -> Moment {
        let state = self.state.borrow();
        let run = run.or(state.run.as_ref()).cloned();
        let extent = state.record.logs[range.stream];
        let run_end = run.as_ref().and_then(|run| run.row().end).map(|end| end.0);
        let last = match run_end.filter(|_| range.within_run && range.stream == 0) {
            Some(end) => Some(end.min(extent.end)),
            None => (state.phase == Phase::Gone).then_some(extent.end),
        };
        let end = range.end.unwrap_or(u64::MAX).min(last.unwrap_or(extent.end)).max(range.start.min(extent.end));
        Moment {
            phase: state.phase,
            first: extent.first,
            end,
            run_ended: run.as_ref().is_some_and(|run| !run.is_running()),
            complete: last == Some(end),
            extent,
            cols: state.record.size.map_or(u16::MAX, |(cols, _)| cols),
            full_screen: state.phase == Phase::Running && state.modes.alternate,
            shown: state.shown(),
            cwd: state.record.row.cwd.clone(),
            end_reason: state.record.row.end_reason,
            run,
        }
    }

    pub fn reply(&self, run: Option<&Arc<Run>>, range: Range, watch: &Watch, matched: bool) -> Result<Reply, RpcError> {
        let moment = self.moment(run, range);
        let Piece { excerpt, start, lost } = self.excerpt(&moment, range, watch)?;
        let span = |omitted: std::ops::Range<u64>| Span { start: Cursor(omitted.start), end: Cursor(omitted.end) };
        // A match beyond this page belongs to a later one.
        let on_page =
            |pattern: &Regex| !excerpt.more || watch.format != Format::Text || pattern.is_match(&excerpt.output);
        let mut reply = Reply {
            session: self.id.clone(),
            state: moment.shown,
            matched: matched && watch.pattern.as_ref().is_some_and(on_page),
            start: Cursor(start),
            cursor: Cursor(excerpt.cursor),
            more: excerpt.more,
            omitted: excerpt.omitted.map(span),
            output: excerpt.output,
            lost_bytes: (lost > 0).then_some(lost),
            jobs: Some(self.jobs()),
            screen: moment.full_screen.then(|| self.screen().ok()).flatten().map(|(screen, _)| screen.text),
            cwd: Some(moment.cwd.clone()),
            end_reason: moment.end_reason,
            ..Reply::default()
        };
        if let Some(row) = moment.run.as_ref().map(|run| run.row()) {
            reply.run = Some(row.run.clone());
            if moment.run_ended {
                (reply.exit_code, reply.signal) = (row.exit_code, row.signal);
                (reply.duration_ms, reply.interrupted) = (row.duration_ms, row.interrupted);
            }
        }
        Ok(reply)
    }

    /// Adds the error stream of a run on pipes, and gives the cursor after it.
    pub fn add_stderr(&self, reply: &mut Reply, start: u64, watch: &Watch) -> Result<u64, RpcError> {
        let range = Range { stream: 1, start, ..Range::default() };
        let watch = Watch { overflow: Overflow::Elide, ..watch.clone() };
        let excerpt = self.excerpt(&self.moment(None, range), range, &watch)?.excerpt;
        reply.stderr_omitted = excerpt.omitted.map(|gap| Span { start: Cursor(gap.start), end: Cursor(gap.end) });
        reply.stderr = Some(excerpt.output);
        Ok(excerpt.cursor)
    }

    pub(super) fn excerpt(&self, moment: &Moment, range: Range, watch: &Watch) -> Result<Piece, RpcError> {
        let view =
            View { format: watch.format, max_bytes: watch.max_bytes, complete: moment.complete, cols: moment.cols };
        let (wanted, end) = (range.start.min(moment.end), moment.end);
        let render = |log: Log<'_>| {
            let kept = wanted.max(log.first).min(end);
            let start = range.last_lines.map_or(Ok(kept), |count| log.last_lines(kept..end, count, &view))?;
            let excerpt = match watch.overflow {
                _ if start == end => Excerpt { output: String::new(), cursor: end, more: false, omitted: None },
                Overflow::Page if watch.pattern.is_some() => page_of_lines(&log, start..end, &view)?,
                Overflow::Page => log.page(start..end, &view)?,
                Overflow::Elide => log.elide(start..end, &view)?,
            };
            Ok(Piece { excerpt, start, lost: if start == kept { kept - wanted } else { 0 } })
        };
        blocking_if(end - wanted > LIGHT_READ_BYTES || moment.phase == Phase::Gone, || {
            self.reading(range.stream, moment.extent, render)
        })
    }

    /// Reads the log, and again from a later start if its keeper trims it meanwhile.
    fn reading<T>(
        &self,
        stream: usize,
        extent: Extent,
        mut read: impl FnMut(Log<'_>) -> io::Result<T>,
    ) -> Result<T, RpcError> {
        let mut result = read(self.log(stream, extent.first));
        for _ in 1..READ_ATTEMPTS {
            if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
                result = read(self.log(stream, self.logs[stream].first_readable(extent)));
            }
        }
        if self.is_gone() {
            self.logs[stream].disk.rest();
        }
        result
            .map_err(|error| ErrorKind::Storage.because(format!("the log of {} cannot be read: {error}", self.label())))
    }

    /// The screen, with its columns and rows.
    pub fn screen(&self) -> Result<(Snapshot, (u16, u16)), RpcError> {
        self.require_terminal()?;
        blocking(|| {
            let mut kept = lock(&self.follower);
            let (extent, (cols, rows)) = {
                let record = &self.state.borrow().record;
                (record.logs[0], record.size.unwrap_or((1, 1)))
            };
            self.reading(0, extent, |log| {
                let mut rebuilt = None;
                let follower = match kept.as_mut() {
                    Some(follower) => follower,
                    None => {
                        let follower = rebuilt.insert(Follower::new(cols, rows, log.first));
                        follower.replay(&log, extent.end, &mut |_, _| {})?;
                        follower
                    }
                };
                Ok((follower.screen(&log)?, follower.size()))
            })
        })
    }

    pub fn search(&self, start: u64, pattern: &Regex, context: usize, max_matches: usize) -> Result<Matches, RpcError> {
        let moment = self.moment(None, Range::default());
        let search = |log: Log<'_>| {
            let kept = start.max(log.first).min(moment.end);
            Ok((log.search(kept..moment.end, pattern, context, max_matches, moment.cols)?, kept - start))
        };
        let (found, lost) = blocking(|| self.reading(0, moment.extent, search))?;
        let around = |lines: Vec<String>| (context > 0).then_some(lines);
        let matches = found.matches.into_iter().map(|hit| Match {
            text: hit.text,
            cursor: Cursor(hit.cursor),
            before: around(hit.before),
            after: around(hit.after),
        });
        Ok(Matches {
            matches: matches.collect(),
            cursor: Cursor(found.cursor),
            more: found.more,
            lost_bytes: (lost > 0).then_some(lost),
        })
    }

    pub fn log_end(&self, stream: usize) -> u64 {
        self.state.borrow().record.logs[stream].end
    }

    /// The cursor, if it lies within the log.
    pub fn check_cursor(&self, param: &str, cursor: Cursor, stream: usize) -> Result<u64, RpcError> {
        match self.log_end(stream) {
            end if cursor.0 > end => {
                Err(RpcError::invalid_param(param, format!("{} is past the end of the log, which is {end}", cursor.0)))
            }
            _ => Ok(cursor.0),
        }
    }

    /// One of this session's commands that has started.
    pub fn run_named(&self, id: &RunId) -> Result<Arc<Run>, RpcError> {
        if let Some(latest) = self.latest_run().filter(|run| run.id == *id) {
            return Ok(latest);
        }
        let row = blocking(|| self.services.store.run(id))?
            .filter(|row| row.session.as_ref() == Some(&self.id) && row.start.is_some());
        row.map(Run::recall).ok_or_else(|| {
            ErrorKind::NotFound.because(format!("{} has not run {:?}; see `history`", self.label(), id.0))
        })
    }
}

/// A page that ends with a line if it can, so that a pattern does not fall between it and the next.
fn page_of_lines(log: &Log<'_>, range: std::ops::Range<u64>, view: &View) -> io::Result<Excerpt> {
    let page = log.page(range.clone(), view)?;
    if !page.more || page.output.ends_with('\n') || view.format == Format::Base64 {
        return Ok(page);
    }
    let view = View { complete: false, ..*view };
    match log.last_lines(range.start..page.cursor, 1, &view)? {
        line if line > range.start && line < page.cursor => {
            Ok(Excerpt { more: true, ..log.page(range.start..line, &view)? })
        }
        _ => Ok(page),
    }
}
