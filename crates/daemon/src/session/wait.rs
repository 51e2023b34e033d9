//! Waiting for what a call asked for: an exit, a prompt, a pattern or a full page.

use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::MAX_FLUSH_DELAY;
use shelld_protocol::{Overflow, Until};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::handle::Session;
use super::helpers::wait_for_helpers;
use super::output::STDERR;
use super::pattern::PatternSearch;
use super::read::{LIGHT_READ_BYTES, ReplyOptions, Selection, Snapshot};
use super::state::Phase;
use crate::util::sync::blocking_if;

/// A command that was typed into is probed after this much quiet, and then ever more rarely.
const PROBE_DELAY_AFTER_INPUT: Duration = Duration::from_millis(1);
/// A command that has only just started is more likely to end than to prompt, and a probe would slow it.
const PROBE_DELAY_AFTER_START: Duration = Duration::from_millis(4);
/// A keeper reports steady output in batches, so the program only seems quiet between them.
const PROBE_DELAY_WHILE_STREAMING: Duration = MAX_FLUSH_DELAY.saturating_add(PROBE_DELAY_AFTER_START);
const MAX_PROBE_DELAY: Duration = Duration::from_millis(50);
/// A prompt is noticed this soon even while something else keeps printing.
const MAX_PROBE_INTERVAL: Duration = Duration::from_millis(250);
/// Even a call that does not wait gives its pattern this long for the output that is there already.
const MIN_PATTERN_TIME: Duration = Duration::from_secs(1);

/// Returns when it is time to reply, and gives the stream in which the pattern has matched, if it has. With
/// `stderr_start` the pattern also sees the error stream from there.
pub async fn wait_for_reply(
    session: &Arc<Session>,
    selection: &Selection,
    stderr_start: Option<u64>,
    options: &ReplyOptions,
) -> Option<usize> {
    let mut changes = session.subscribe();
    let deadline = Instant::now() + options.wait;
    let mut conditions = Conditions::new(session, selection, options);
    let mut searches = pattern_searches(session, selection, stderr_start, options);
    let first_probe_delay =
        if session.state().typing.has_typed { PROBE_DELAY_AFTER_INPUT } else { PROBE_DELAY_AFTER_START };
    let mut probe_delay = first_probe_delay;
    let mut last_probe = Instant::now();
    let mut seen_end = selection.start;
    loop {
        changes.mark_unchanged();
        let snapshot = Snapshot::take(session, selection);
        let matched_stream = find_match(session, &mut searches, deadline).await;
        if matched_stream.is_some()
            || conditions.is_met(&snapshot)
            || Instant::now() >= deadline
            || conditions.is_page_full(&snapshot)
        {
            session.refresh().await;
            wait_for_helpers(session).await;
            return matched_stream;
        }

        if snapshot.end != seen_end {
            seen_end = snapshot.end;
            probe_delay = if session.state().is_streaming { PROBE_DELAY_WHILE_STREAMING } else { first_probe_delay };
        }
        let waits_for_prompt =
            options.until == Until::Settled && snapshot.phase == Phase::Running && session.has_terminal();
        let probe_at = (Instant::now() + probe_delay).min(last_probe + MAX_PROBE_INTERVAL);
        tokio::select! {
            _ = changes.changed() => continue,
            () = sleep_until(deadline) => continue,
            () = sleep_until(probe_at), if waits_for_prompt => {}
        }

        session.refresh().await;
        if session.state().waiting_for.is_some() {
            return find_match(session, &mut searches, deadline).await;
        }
        probe_delay = (probe_delay * 2).min(MAX_PROBE_DELAY);
        last_probe = Instant::now();
    }
}

fn pattern_searches(
    session: &Session,
    selection: &Selection,
    stderr_start: Option<u64>,
    options: &ReplyOptions,
) -> Vec<PatternSearch> {
    let Some(pattern) = &options.pattern else { return Vec::new() };
    let in_stderr = stderr_start.map(|start| Selection { stream: STDERR, start, ..Selection::default() });
    let selections = std::iter::once(selection.clone()).chain(in_stderr);
    selections.map(|selection| PatternSearch::new(session, selection, pattern.clone(), options.mask)).collect()
}

/// Gives the first stream in which the pattern matches. A search that is not done in time counts as no match.
async fn find_match(session: &Arc<Session>, searches: &mut [PatternSearch], deadline: Instant) -> Option<usize> {
    let give_up_at = deadline.max(Instant::now() + MIN_PATTERN_TIME);
    for search in searches {
        if timeout_at(give_up_at, search.advance(session)).await.ok()? {
            return Some(search.stream());
        }
    }
    None
}

/// The reasons to reply that can be read from the state and the log.
struct Conditions<'a> {
    session: &'a Session,
    selection: &'a Selection,
    options: &'a ReplyOptions,
    /// With no more raw output than this, the page is taken not to be full.
    page_threshold: u64,
}

impl<'a> Conditions<'a> {
    fn new(session: &'a Session, selection: &'a Selection, options: &'a ReplyOptions) -> Self {
        // One raw byte becomes at most three of text.
        let page_threshold = options.max_bytes as u64 / 3;
        Self { session, selection, options, page_threshold }
    }

    fn is_met(&self, snapshot: &Snapshot) -> bool {
        let waits_for_output = self.options.until == Until::Output;
        let is_over = match self.selection.run {
            Some(_) => snapshot.ended_run.is_some(),
            // With no command to wait for, a background job may still print.
            None => !waits_for_output && self.options.pattern.is_none(),
        };
        let has_reached_end = self.selection.end.is_some_and(|end| end <= snapshot.end);
        let is_blocked =
            self.options.returns_if_blocked && snapshot.run.as_ref().is_some_and(|run| run.has_waiting_connection());
        is_over
            || has_reached_end
            || is_blocked
            || snapshot.phase == Phase::Finished
            || waits_for_output && self.has_output(snapshot)
    }

    /// Output that has been lost counts too, so that the reply can say so.
    fn has_output(&self, snapshot: &Snapshot) -> bool {
        let first_kept = self.selection.start.max(snapshot.extent.first).min(snapshot.end);
        if first_kept > self.selection.start {
            return true;
        }
        let log = self.session.logs[self.selection.stream].starting_at(snapshot.extent.first);
        let secrets = self.session.secrets_if(self.options.mask);
        let log = snapshot.masked(log, secrets.as_ref());
        let is_heavy = snapshot.end - first_kept > LIGHT_READ_BYTES || self.options.mask;
        blocking_if(is_heavy, || log.has_output(first_kept..snapshot.end, self.options.format)).unwrap_or(true)
    }

    fn is_page_full(&mut self, snapshot: &Snapshot) -> bool {
        let available = snapshot.end.saturating_sub(self.selection.start);
        let is_paged = self.options.overflow == Overflow::Page && self.selection.last_lines.is_none();
        if !is_paged || available <= self.page_threshold {
            return false;
        }
        // Cleaning may shrink output without limit, so a long stretch is tried again only when it has grown by a quarter.
        let is_long = available > 4 * self.options.max_bytes as u64;
        self.page_threshold = if is_long { available + available / 4 } else { available };
        snapshot.read(self.session, self.selection, self.options).is_ok_and(|output| output.excerpt.more)
    }
}
