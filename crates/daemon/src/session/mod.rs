//! Sessions: their state, their keepers, and what can be done to one.
//!
//! What is known about a session is a plain value, its `state`, which only events change. A [`Session`] holds that
//! value and carries out the effects of each event. Its `monitor` task turns the keeper's notices, and the marks in the
//! log, into events. Calls `wait` on the state and `read` the log.
//!
//! Each thing that can be done to a session is a request type, in `command`, `keystrokes`, `launch`, `interrupt`,
//! `close` and `resize`. Only once it is approved does it have a method that carries it out.
//!
//! What a command `changes` is recorded from just before its start until its end.
//!
//! The `table` holds the sessions, `adopt` takes them over from an earlier daemon, and `retention` purges ended ones.

mod adopt;
pub mod between_calls;
mod capacity;
pub mod changes;
mod close;
mod command;
mod eviction;
mod exports;
mod foreground;
mod handle;
mod helpers;
mod input;
mod input_program;
mod interrupt;
mod keeper;
mod keeper_start;
mod keystrokes;
mod last_replies;
mod late_adoption;
mod launch;
mod launch_plan;
mod monitor;
mod node_block;
mod output;
mod own_jobs;
mod pattern;
mod present_shell;
mod processes;
mod python_block;
pub mod read;
mod readiness;
mod recovery;
mod resize;
mod restore;
mod retention;
mod run;
mod scan_job;
mod search;
mod search_path;
mod secret_prompt;
mod secrets;
mod spare;
mod start_failure;
mod state;
mod table;
mod time_limit;
mod typing;
pub mod wait;
mod walls;

use std::sync::Arc;

pub use self::close::Close;
pub use self::command::{ShellCommand, StartedCommand};
pub use self::eviction::choose_to_evict;
pub use self::handle::{LockedSession, Session};
pub use self::interrupt::Interrupt;
pub use self::keystrokes::{IdleLine, Keystrokes, Typist};
pub use self::launch::NewSession;
pub use self::launch_plan::{LaunchPlan, SessionKind, StartParams};
pub use self::output::{STDERR, STDOUT};
pub use self::resize::Resize;
pub use self::run::Run;
pub use self::search::Search;
pub use self::secrets::{learn_secrets, read_env_files, secrets_of_workspace};
pub use self::table::Table;
pub use self::walls::barriers::before_reply;
use crate::approval::Approvals;
use crate::cell::Cells;
use crate::services::Services;

/// Adopts the sessions of the last daemon, and starts the table's background tasks.
pub async fn open_table(services: Arc<Services>, approvals: Arc<Approvals>, descriptor_limit: u64) -> Arc<Table> {
    let (cells, cell_events) = Cells::new(services.clone(), approvals.clone());
    let table = Arc::new(Table::new(services, cells, descriptor_limit));
    let weak_table = Arc::downgrade(&table);
    approvals.job_test.get_or_init(|| {
        Box::new(move |workspace, session, pid| {
            weak_table.upgrade().is_some_and(|table| table.is_agents_job(workspace, session, pid))
        })
    });
    adopt::adopt_all(&table).await;
    recovery::resume_recordings(&table).await;
    tokio::spawn(walls::events::follow_cells(table.clone(), cell_events));
    let _ = table.services.store.apply_journal();
    tokio::spawn(retention::enforce(table.clone()));
    tokio::spawn(adopt::refill_replaced_databases(table.clone()));
    table
}
