//! The files that a client writes itself. Each edit that it reports is a run, which can be seen and undone.

use std::path::{Path, PathBuf};

use shelld_protocol::{Action, RpcError, RunKind, RunRow, RunStatus, Timestamp};
use shelld_undo::NewRun;
use tokio::time::timeout;

use super::call::Call;
use crate::approval::Description;
use crate::client_files::ClientFiles;
use crate::store::run_number;
use crate::undo::START_WAIT;
use crate::workspace::Workspace;

/// Notes what the files hold that the client is about to write. An edit goes ahead even if that fails.
pub async fn expect(call: &Call, description: &Description) {
    let stores = &call.daemon.services.undo;
    let written: Vec<Action> =
        description.actions.iter().filter(|action| matches!(action, Action::WriteFile { .. })).cloned().collect();
    if written.is_empty() {
        return stores.copy_in_background(&description.workspace);
    }
    let work = async {
        let store = stores.lock(&description.workspace, START_WAIT).await.ok()?;
        let files = written_files(call, description.cwd.clone(), written).await.ok()?;
        store.work(move |recorder| recorder.expect_edits(&files)).await.ok()
    };
    let _ = timeout(START_WAIT, work).await;
}

/// Makes a run of what the client has done, if that changed a file in the workspace.
pub async fn record(call: &Call, workspace: Workspace, action: Action) {
    if matches!(action, Action::WriteFile { .. }) {
        let task = tokio::spawn(record_edit(call.clone(), workspace, action));
        let _ = timeout(START_WAIT, task).await;
    }
}

async fn record_edit(call: Call, workspace: Workspace, action: Action) -> Option<()> {
    let services = &call.daemon.services;
    let store = services.undo.lock(&workspace.root, START_WAIT).await.ok()?;
    let verb = if matches!(action, Action::WriteFile { is_delete: Some(true), .. }) { "delete" } else { "write" };
    let file = written_files(&call, workspace.folder.clone(), vec![action]).await.ok()?.pop()?;
    let command = format!("{verb} {}", file.strip_prefix(&workspace.root).ok()?.display());

    let id = services.store.new_run_id();
    let now = Timestamp::now();
    let run = NewRun { number: run_number(&id)?, began_at: now.0, is_confined: false };
    let changes = store.work(move |recorder| recorder.record_edit(run, &file)).await.ok()??;
    let row = RunRow {
        run: id,
        run_kind: Some(RunKind::Edit),
        status: RunStatus::Ended,
        command,
        workspace: workspace.root,
        cwd: workspace.folder,
        client: call.caller.name.clone(),
        requested_at: now,
        started_at: Some(now),
        ended_at: Some(now),
        changes: Some(changes),
        ..RunRow::default()
    };
    services.save_and_publish(&row);
    Some(())
}

/// The files that the actions change. A write goes through a link, and a deletion removes the link itself.
async fn written_files(call: &Call, cwd: PathBuf, actions: Vec<Action>) -> Result<Vec<PathBuf>, RpcError> {
    call.with_files(move |_, files| {
        let mut written = Vec::new();
        for action in actions {
            let Action::WriteFile { path, is_delete, .. } = action else { continue };
            let path = cwd.join(path);
            written.push(match (path.parent(), path.file_name()) {
                (Some(folder), Some(name)) if is_delete == Some(true) => resolve(files, folder)?.join(name),
                _ => resolve(files, &path)?,
            });
        }
        Ok(written)
    })
    .await
}

/// Resolves the links in as much of the path as exists. Blocks.
pub fn resolve(files: &ClientFiles, path: &Path) -> Result<PathBuf, RpcError> {
    for ancestor in path.ancestors() {
        if let Ok(mut real) = files.canonicalize(ancestor)? {
            real.extend(path.strip_prefix(ancestor).unwrap_or(path));
            return Ok(real);
        }
    }
    Ok(path.to_owned())
}
