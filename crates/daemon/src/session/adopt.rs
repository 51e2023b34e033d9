//! Taking over the sessions of an earlier daemon.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use shelld_protocol::SessionId;
use tokio::time::timeout;

use super::keeper::NewConnection;
use super::late_adoption::{SilentKeeper, adopt_later};
use super::restore::{Adopted, Candidate, adopt, close_orphaned_run};
use super::table::Table;
use crate::services::Services;
use crate::util::sync::lock;

/// The daemon starts without the keepers that take longer than this, and adopts them later.
const GREETING_TIMEOUT: Duration = Duration::from_millis(500);

enum Found {
    Adopted(Box<Adopted>),
    Silent(Box<SilentKeeper>),
}

pub async fn adopt_all(table: &Arc<Table>) {
    let mut tasks = Vec::new();
    for candidate in find_candidates(&table.services) {
        tasks.push(tokio::spawn(contact(table.services.clone(), candidate)));
    }
    for task in tasks {
        match task.await {
            Ok(Some(Found::Adopted(adopted))) => adopted.enter(table).await,
            Ok(Some(Found::Silent(keeper))) => adopt_later(table, *keeper),
            Ok(None) | Err(_) => {}
        }
    }
    lock(&table.entries).live.sort_by_key(|session| session.state().record.row.created_at);
    close_orphaned_runs(table);
}

/// Runs for the daemon's life. The next daemon adopts only what the database knows, so one that has replaced a
/// damaged one is told about the live sessions.
pub async fn refill_replaced_databases(table: Arc<Table>) {
    loop {
        table.services.store.replaced.notified().await;
        for session in table.live() {
            let state = session.state();
            if !state.is_purged {
                session.save_record(&state);
                session.save_run(&state);
            }
        }
    }
}

fn find_candidates(services: &Services) -> Vec<Candidate> {
    let stored = services.store.unended_sessions().unwrap_or_default();
    // Damage shows only in the pages that are read, and it must show before the question below.
    let _ = services.store.open_runs();
    if !services.store.is_new() {
        return stored.into_iter().map(|(id, stored)| Candidate { id, stored }).collect();
    }
    let Ok(folders) = fs::read_dir(services.paths.sessions()) else { return Vec::new() };
    let names = folders.flatten().filter_map(|folder| folder.file_name().into_string().ok());
    names.map(|name| Candidate { id: SessionId(name), stored: None }).collect()
}

async fn contact(services: Arc<Services>, candidate: Candidate) -> Option<Found> {
    let mut keeper = None;
    if let Ok(new) = NewConnection::open(&services.paths.session(&candidate.id)).await {
        let pid = new.pid;
        let mut connection = new.read_greeting().map(Result::ok).boxed();
        match timeout(GREETING_TIMEOUT, &mut connection).await {
            Ok(connected) => keeper = connected,
            Err(_) => return Some(Found::Silent(Box::new(SilentKeeper { candidate, pid, connection }))),
        }
    }
    adopt(services, candidate, keeper).await.map(Box::new).map(Found::Adopted)
}

/// Closes each run that is still open and belongs to no keeper.
fn close_orphaned_runs(table: &Table) {
    let store = &table.services.store;
    let adopted: Vec<_> = table.live().iter().filter_map(|session| session.latest_run()).collect();
    for row in store.open_runs().unwrap_or_default() {
        if adopted.iter().all(|run| run.id != row.run) {
            close_orphaned_run(store, row);
        }
    }
}
