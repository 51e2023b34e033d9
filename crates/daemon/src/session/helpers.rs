//! Tells the jobs that a command has left from its short-lived helpers, by waiting until they have ended or aged.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::handle::Session;
use super::processes::MIN_JOB_AGE;

const CHECK_INTERVAL: Duration = Duration::from_millis(4);

/// Returns at once unless the latest command has ended and left a young process. Says whether it waited.
pub async fn wait_for_helpers(session: &Session) -> bool {
    let Some(run) = session.latest_run().filter(|run| !run.is_running()) else { return false };
    // Helpers that keep starting others must not hold a reply back.
    let deadline = Instant::now() + MIN_JOB_AGE + CHECK_INTERVAL;
    let mut has_waited = false;
    while run.left_no_jobs.get().is_none() && session.state().running().is_none() {
        let background = session.background();
        if background.is_empty() {
            let _ = run.left_no_jobs.set(());
        }
        if background.young == 0 || Instant::now() >= deadline {
            break;
        }
        sleep(CHECK_INTERVAL).await;
        has_waited = true;
    }
    has_waited
}

/// Tells subscribers of the jobs that were too young to count when the command ended.
pub fn publish_new_jobs(session: &Arc<Session>) {
    if !session.services.events.is_watched(&session.workspace) {
        return;
    }
    let session = session.clone();
    tokio::spawn(async move {
        if wait_for_helpers(&session).await && session.count_jobs() > 0 {
            session.publish();
        }
    });
}
