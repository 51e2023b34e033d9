//! A live session's task. It turns what the keeper says, and the marks in the log, into events.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::{Extent, Frame, Greeting, Notice, Status};
use shelld_keeper::log::LogReader;
use shelld_protocol::{EndReason, Timestamp};
use shelld_terminal::{Follower, Mark};
use tokio::time::{sleep_until, timeout};

use super::handle::Session;
use super::helpers::publish_new_jobs;
use super::keeper::{KeeperConnection, NoticeReader};
use super::output::{MemoryLog, STDERR, STDOUT};
use super::processes::cwd_of;
use super::state::{EndMark, Event, Phase, RunMarks, Scan};
use crate::util::sync::{blocking, blocking_if, lock};

/// More new output than this is scanned off the runtime.
const LIGHT_SCAN_BYTES: u64 = 32 << 10;
/// How much of a running command's output the next daemon may have to scan again.
const BOOKMARK_INTERVAL_BYTES: u64 = 512 << 10;
/// A running command is checked after it has been quiet for each of these times, and is then left alone.
const QUIET_CHECKS: [Duration; 3] = [Duration::from_millis(30), Duration::from_millis(300), Duration::from_secs(3)];
const FIRST_STATUS_TIMEOUT: Duration = Duration::from_secs(2);

/// What to do when the output holds a query to the terminal, such as for the cursor's position.
#[derive(Clone, Copy)]
enum Queries {
    Answer,
    /// The output is old, so an answer would reach a program that no longer expects it.
    Ignore,
}

/// Runs until no process is left or the keeper is lost.
pub async fn follow(session: &Arc<Session>, mut notices: NoticeReader) {
    let mut quiet_since = session.state().last_activity;
    let mut checks_done = 0;
    while !session.is_finished() {
        let last_activity = session.state().last_activity;
        if last_activity != quiet_since {
            quiet_since = last_activity;
            checks_done = 0;
        }
        let wants_check = checks_done < QUIET_CHECKS.len() && session.state().phase == Phase::Running;
        let check_at = quiet_since + QUIET_CHECKS.get(checks_done).copied().unwrap_or_default();
        let frame = tokio::select! {
            frame = notices.next() => frame,
            () = sleep_until(check_at.into()), if wants_check => {
                checks_done += 1;
                check_quiet_command(session);
                continue;
            }
        };
        match frame {
            Ok(frame) => {
                if let Some(status) = handle_notice(session, frame) {
                    let was_running = session.state().phase == Phase::Running;
                    apply_status(session, &status, Queries::Answer);
                    if was_running && session.state().phase != Phase::Running {
                        publish_new_jobs(session);
                    }
                }
            }
            Err(_) => match reconnect(session).await {
                Some(new_notices) => notices = new_notices,
                None => blocking(|| end_without_keeper(session)),
            },
        }
    }
    if let Some(keeper) = session.keeper() {
        keeper.fail_calls();
    }
}

/// Reads up to the first status of a keeper that an earlier daemon started.
pub async fn catch_up(session: &Session, keeper: &mut KeeperConnection) {
    let status = loop {
        let Ok(Ok(frame)) = timeout(FIRST_STATUS_TIMEOUT, keeper.notices.next()).await else {
            break keeper.greeting.status.clone();
        };
        if let Some(status) = handle_notice(session, frame) {
            break status;
        }
    };
    apply_status(session, &status, Queries::Ignore);
}

/// Ends a session whose keeper cannot be reached: as the keeper's final state says or, without one, as lost. Blocks.
pub fn end_without_keeper(session: &Session) {
    let status = match read_final_state(&session.services.paths.session(&session.id)) {
        Some(greeting) => greeting.status,
        None => lost_status(session),
    };
    apply_status(session, &status, Queries::Ignore);
}

/// Reads what a keeper leaves behind when its session ends while no daemon runs.
pub fn read_final_state(folder: &Path) -> Option<Greeting> {
    let json = fs::read(folder.join(shelld_keeper::FINAL_STATE_FILE)).ok()?;
    serde_json::from_slice(&json).ok()
}

fn lost_status(session: &Session) -> Status {
    let record = session.state().record.clone();
    Status {
        pid: record.row.pid,
        logs: logs_on_disk(&session.services.paths.session(&session.id), record.logs),
        closed: Some(EndReason::Lost.as_str().into()),
        finished: true,
        output_at: Timestamp::now().0,
        ..Status::default()
    }
}

/// What is kept of a session's logs, for when its keeper cannot say.
pub fn logs_on_disk(folder: &Path, last_known: [Extent; 2]) -> [Extent; 2] {
    [STDOUT, STDERR].map(|stream| {
        let known = last_known[stream];
        let on_disk = LogReader::new(folder, stream).extent_on_disk();
        // Cursors that were given out stay valid, even if the bytes before them never reached the disk.
        if on_disk.end >= known.end {
            on_disk
        } else if known.in_memory {
            known
        } else {
            Extent { first: known.end, ..known }
        }
    })
}

/// Deals with any notice but a status, which it gives back.
fn handle_notice(session: &Session, frame: Frame<Notice>) -> Option<Status> {
    match frame.message? {
        Notice::Status(status) => return Some(status),
        Notice::MemoryLog { stream, start } => {
            session.logs.get(stream)?.set_memory(Some(MemoryLog { start, bytes: frame.payload.into() }));
        }
        Notice::Answer { id, result } => session.keeper()?.deliver_answer(id, result),
        Notice::Greeting(_) => {}
    }
    None
}

fn check_quiet_command(session: &Arc<Session>) {
    // An interrupt may have cost the shell its line, or the terminal its end mark.
    session.ask_for_end_mark();
    // Subscribers should hear of a prompt even if no call is waiting.
    if session.services.events.is_watched(&session.workspace) {
        let session = session.clone();
        tokio::spawn(async move { session.probe().await });
    }
}

async fn reconnect(session: &Session) -> Option<NoticeReader> {
    if let Some(keeper) = session.keeper() {
        keeper.fail_calls();
    }
    let keeper = KeeperConnection::connect(&session.services.paths.session(&session.id)).await.ok()?;
    session.connect_keeper(Arc::new(keeper.sender));
    Some(keeper.notices)
}

fn apply_status(session: &Session, status: &Status, queries: Queries) {
    if let Some(run) = status.timed_out_run {
        session.apply_if(|state| {
            let is_news = state.running().is_some_and(|running| running.number == run && !running.row.interrupted);
            if is_news { Some(Event::InterruptRequested { run }) } else { None }
        });
    }
    let new_bytes = status.logs[STDOUT].end.saturating_sub(session.state().record.logs[STDOUT].end);
    let is_follower_in_use = session.follower.try_lock().is_err();
    blocking_if(new_bytes > LIGHT_SCAN_BYTES || is_follower_in_use, || {
        // The follower stays locked until the state has caught up with it, so that a screen agrees with both.
        let mut follower = lock(&session.follower);
        let scan = scan(session, &mut follower, status, queries);
        session.apply(Event::KeeperReported { status, scan });
    });
    for (log, extent) in session.logs.iter().zip(status.logs) {
        if !extent.in_memory {
            log.set_memory(None);
        }
    }
}

/// Scans the terminal's output up to where `status` says that it ends.
fn scan(session: &Session, follower: &mut Option<Follower>, status: &Status, queries: Queries) -> Scan {
    let state = session.state();
    let Some((cols, rows)) = state.record.size else { return Scan::default() };
    let follower = follower.get_or_insert_with(|| Follower::new(cols, rows, state.record.logs[STDOUT].end));
    let last_bookmark = state.record.bookmark.as_ref().map_or(status.run_start, |bookmark| bookmark.offset);
    let mut marks = RunMarks { run: state.run_number(), ..RunMarks::default() };
    drop(state);

    let log = &session.logs[STDOUT];
    let extent = status.logs[STDOUT];
    let mut on_mark = |mark, range: Range<u64>| add_mark(&mut marks, mark, range.end, status.pid);
    let mut scan_from = |first| match queries {
        Queries::Answer => follower.advance(&log.starting_at(first), extent.end, &mut on_mark),
        Queries::Ignore => follower.replay(&log.starting_at(first), extent.end, &mut on_mark).map(|()| Vec::new()),
    };
    // The keeper may have trimmed the log since it sent the status.
    let query_answers = scan_from(extent.first).or_else(|_| scan_from(log.first_readable(extent))).unwrap_or_default();
    let bookmark = follower.bookmark_after(last_bookmark + BOOKMARK_INTERVAL_BYTES);
    Scan { marks, modes: follower.modes(), query_answers, bookmark }
}

fn add_mark(marks: &mut RunMarks, mark: Mark, offset: u64, shell_pid: u32) {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    match mark {
        Mark::Start { run } if run == marks.run => marks.has_started = true,
        Mark::Path { run, path } if run == marks.run => marks.search_path.push((0, text(&path))),
        Mark::PathPiece { run, offset, piece } if run == marks.run => marks.search_path.push((offset, text(&piece))),
        Mark::End { run, status, cwd } if run == marks.run && marks.end.is_none() => {
            // The shell leaves out a folder that a mark cannot carry.
            let cwd = if cwd.is_empty() { cwd_of(shell_pid) } else { Some(PathBuf::from(text(&cwd))) };
            marks.end = Some(EndMark { exit_code: status, cwd, offset });
        }
        _ => {}
    }
}
