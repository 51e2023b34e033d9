//! Waiting for a new shell to load its rc files, and learning what went wrong with them.

use std::time::{Duration, Instant};

use shelld_os::ThreadState;
use tokio::time::{sleep, timeout};

use super::handle::Session;
use super::read::{self, ReplyOptions, Selection};
use super::state::Phase;
use crate::shell::{LOADING_FILE, RC_NOTE_PREFIX};

/// An rc file that has been reading the terminal this long will get no answer. It must not time out into a yes.
const QUESTION_TIMEOUT: Duration = Duration::from_millis(500);
/// One that only seems to wait for input may be at work, and gets longer.
const PROMPT_TIMEOUT: Duration = Duration::from_secs(3);
const PROBE_INTERVAL: Duration = Duration::from_millis(250);
const LOADING_FILE_INTERVAL: Duration = Duration::from_millis(5);
/// How much of what a failed start printed goes into the error.
const SHOWN_OUTPUT_BYTES: usize = 2000;
/// How much of what a start printed is searched for our scripts' notes.
const SEARCHED_OUTPUT_BYTES: usize = 32 << 10;

/// The error says what the shell did instead, and what it printed.
pub(super) async fn wait_until_ready(session: &Session) -> Result<(), String> {
    let Err(problem) = watch_loading(session).await else { return Ok(()) };
    // What a one-shot's files print is dropped.
    if session.one_shot {
        return Err(format!("{problem}. Leave out `rc` to run the command without them."));
    }
    let output = output_so_far(session, SHOWN_OUTPUT_BYTES);
    if output.trim().is_empty() {
        Err(format!("{problem}. It printed nothing."))
    } else {
        Err(format!("{problem}. It printed:\n{}", output.trim_end()))
    }
}

async fn watch_loading(session: &Session) -> Result<(), String> {
    let start_timeout = session.services.config.start_timeout();
    let deadline = Instant::now() + start_timeout;
    while timeout(PROBE_INTERVAL, loading_ends(session)).await.is_err() {
        let is_stuck = is_stuck(session).await;
        // What waits may already be a one-shot's command.
        if !is_loading(session) {
            break;
        }
        if is_stuck {
            return Err("its rc files wait for input, or have started another shell".into());
        }
        if Instant::now() >= deadline {
            let ms = start_timeout.as_millis();
            return Err(format!("its rc files took over {ms} ms (`start_timeout_ms` in config.toml)"));
        }
    }
    if !session.one_shot && session.state().has_exited() {
        return Err("it exited".into());
    }
    Ok(())
}

async fn loading_ends(session: &Session) {
    if !session.one_shot {
        session.wait_until(|state| state.phase != Phase::Starting).await;
    }
    while is_loading(session) {
        sleep(LOADING_FILE_INTERVAL).await;
    }
}

fn is_loading(session: &Session) -> bool {
    if !session.one_shot {
        return session.state().phase == Phase::Starting;
    }
    let file = session.services.paths.session(&session.id).join(LOADING_FILE);
    !session.state().has_exited() && file.metadata().is_ok_and(|file| file.len() > 0)
}

async fn is_stuck(session: &Session) -> bool {
    let probe = session.probe().await.unwrap_or_default();
    let is_reading = probe.terminal.foreground.iter().any(|process| process.threads.contains(&ThreadState::Reading));
    let patience = if is_reading { QUESTION_TIMEOUT } else { PROMPT_TIMEOUT };
    let state = session.state();
    state.waiting_for.is_some() && state.last_activity.elapsed() >= patience
}

impl Session {
    /// What a shell that has just become ready says it has left out of its rc files.
    pub fn rc_note(&self) -> Option<String> {
        let output = output_so_far(self, SEARCHED_OUTPUT_BYTES);
        let mut notes: Vec<&str> = output.lines().filter_map(|line| line.strip_prefix(RC_NOTE_PREFIX)).collect();
        notes.dedup();
        if notes.is_empty() { None } else { Some(format!("in the rc files, {}", notes.join("; "))) }
    }
}

fn output_so_far(session: &Session, max_bytes: usize) -> String {
    let options = ReplyOptions { max_bytes, ..ReplyOptions::default() };
    read::reply(session, &Selection::default(), &options, None).map(|reply| reply.output).unwrap_or_default()
}
