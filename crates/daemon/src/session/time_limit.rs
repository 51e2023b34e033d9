//! `kill_after_ms` for when no daemon runs. The keeper is given the steps of an interrupt in advance.

use shelld_keeper::channel::{Signal, StopStep, Target, TimeLimit};
use shelld_protocol::Timestamp;
use shelld_terminal::end_mark_prefix;

use super::handle::Session;
use super::keeper::{KeeperRequest, KeeperSender};
use crate::shell::LiveDriver;
use crate::store::{RunRecord, run_number};
use crate::util::validate;

/// When what is in the foreground is killed, counted from the first signal. It is repeated in case it keeps forking.
const KILL_AFTER_MS: [u64; 4] = [1500, 1600, 1800, 2500];
/// A live shell that has printed no end mark by then has become another program, or is beyond help.
const KILL_LIVE_SHELL_AFTER_MS: u64 = 4000;

/// Sends the run's time limit, if it has one. That must come before the run, or the keeper could miss its end.
pub fn send_time_limit(session: &Session, keeper: &KeeperSender, record: &RunRecord) {
    let (Some(kill_at), Some(run)) = (record.kill_at, run_number(&record.row.run)) else { return };
    let time_left = validate::duration(kill_at.0.saturating_sub(Timestamp::now().0));
    let driver = session.live_driver().filter(|_| !record.row.outside);
    let end_marker =
        if driver.is_none() { String::new() } else { format!("{}{run};", end_mark_prefix(&session.nonce)) };
    let steps = steps(driver, run, session.script_revision);
    let limit = TimeLimit { run, after_ms: time_left.as_millis() as u64, end_marker, steps };
    // A keeper that cannot take this cannot take the run either.
    let _ = keeper.send(&KeeperRequest::LimitTime(limit), &[]);
}

/// `driver` is absent unless the command runs in a live shell.
fn steps(driver: Option<&dyn LiveDriver>, run: u64, script_revision: u32) -> Vec<StopStep> {
    let step = |after_ms, request| StopStep { after_ms, request, payload: Vec::new() };
    let signal = |after_ms, target, signal| step(after_ms, KeeperRequest::Signal { run, target, signal });
    let Some(driver) = driver else {
        let mut steps =
            vec![signal(0, Target::Shell, Signal::Terminate), signal(0, Target::Foreground, Signal::Interrupt)];
        for ms in KILL_AFTER_MS {
            steps.extend([signal(ms, Target::Shell, Signal::Kill), signal(ms, Target::Foreground, Signal::Kill)]);
        }
        return steps;
    };

    let line = driver.end_mark_line(run, script_revision);
    let ask_for_end_mark = |ms| step(ms, KeeperRequest::Prompt { line: line.clone(), always: false });
    let mut steps = vec![
        signal(0, Target::Shell, Signal::Interrupt),
        signal(0, Target::Foreground, Signal::Interrupt),
        ask_for_end_mark(0),
    ];
    for ms in KILL_AFTER_MS {
        let wake = KeeperRequest::Input { id: 0, run, secret: 0 };
        steps.extend([
            signal(ms, Target::Shell, Signal::Urgent),
            signal(ms, Target::Shell, Signal::Interrupt),
            signal(ms, Target::Foreground, Signal::Kill),
            StopStep { after_ms: ms, request: wake, payload: driver.wake_keys().to_vec() },
            ask_for_end_mark(ms),
        ]);
    }
    steps.push(signal(KILL_LIVE_SHELL_AFTER_MS, Target::Shell, Signal::Kill));
    steps
}
