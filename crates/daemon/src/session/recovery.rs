//! Taking up the recordings and the undos that an earlier daemon left unfinished.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use shelld_protocol::{RunKind, RunRow, RunStatus, Timestamp};
use shelld_undo::{Recorder, Unfinished};
use tokio::time::timeout;

use super::changes::{self, SessionRecording};
use super::table::Table;
use crate::services::Services;
use crate::store::{Write, run_id};
use crate::undo::{LockedStore, Recorded, Recording, forget_old_runs};
use crate::util::sync::blocking;

/// The daemon starts to serve after this long, even if a store is not ready. That one stays locked until it is.
const MAX_WAIT: Duration = Duration::from_secs(3);

/// It must come after the sessions have been adopted, and before any command starts.
pub async fn resume_recordings(table: &Arc<Table>) {
    let stores = table.services.undo.lock_all_on_disk();
    let table = table.clone();
    let recovery = tokio::spawn(async move {
        let mut tasks = Vec::new();
        for store in stores {
            copy_missing_changes(&table, &store).await;
            match store.work(|recorder| recorder.unfinished()).await {
                Ok(unfinished) if !unfinished.commands.is_empty() || !unfinished.undos.is_empty() => {
                    tasks.push(tokio::spawn(recover(table.clone(), store, unfinished)));
                }
                Ok(_) => blocking(|| store.close()),
                Err(error) => tracing::warn!(%error, "an undo store cannot be opened"),
            }
        }
        tokio::spawn(forget_old_runs(table.services.undo.clone()));
        join_all(tasks).await;
    });
    let _ = timeout(MAX_WAIT, recovery).await;
}

/// A run ends in its undo store before it does in the history, and a daemon may have died between the two commits.
async fn copy_missing_changes(table: &Table, store: &LockedStore) {
    let services = &table.services;
    let Ok(ended) = store.work(|recorder| recorder.ended_runs()).await else { return };
    let missing = blocking(|| services.store.runs_without_changes(&ended)).unwrap_or_default();
    for number in missing {
        let recorded = store.work(move |recorder| recorder.changes_of(number)).await.into();
        let is_undo = stored_row(services, number).is_some_and(|row| row.run_kind == Some(RunKind::Undo));
        if is_undo {
            end_undo_row(services, number, recorded);
        } else {
            changes::save(services, table.session_of_latest_run(number).as_deref(), number, recorded);
        }
    }
}

async fn recover(table: Arc<Table>, store: LockedStore, unfinished: Unfinished) {
    let services = &table.services;
    let mut ended = Vec::new();
    for number in unfinished.commands {
        let row = stored_row(services, number).filter(|row| row.status != RunStatus::Expired);
        let ended_at = row.as_ref().and_then(|row| row.ended_at).map(|at| at.0);
        let has_started = row.is_some();
        let resume = move |recorder: &mut Recorder| {
            if has_started {
                recorder.resume(number, ended_at)
            } else {
                recorder.abandon(number)
            }
            Ok(())
        };
        if store.work(resume).await.is_err() || !has_started {
            continue;
        }
        let recording = Recording::resume(&store, number);
        let session = table.session_of_latest_run(number);
        match session.and_then(|session| Some((session.latest_run()?, session))) {
            Some((run, session)) => SessionRecording::new(&session, recording).follow(run),
            None => ended.push(recording),
        }
    }
    for number in unfinished.undos {
        let recorded = store.work(move |recorder| recorder.finish_undo(number)).await.into();
        end_undo_row(services, number, recorded);
    }
    drop(store);
    for mut recording in ended {
        let recorded = recording.end().await;
        changes::save(services, table.session_of_latest_run(recording.run).as_deref(), recording.run, recorded);
    }
}

fn end_undo_row(services: &Services, number: u64, recorded: Recorded) {
    let Some(row) = stored_row(services, number) else { return };
    let mut row = RunRow { status: RunStatus::Ended, ended_at: Some(Timestamp::now()), ..row };
    recorded.write_to(&mut row);
    services.store.commit_or_enqueue(vec![Write::run(&row)]);
}

fn stored_row(services: &Services, number: u64) -> Option<RunRow> {
    blocking(|| services.store.run(&run_id(number))).ok().flatten()
}
