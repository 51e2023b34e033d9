//! A desktop notification, for a request that no person is watching.

use std::process::Stdio;
use std::time::Duration;

use shelld_protocol::{ApprovalId, ApprovalRow, ApprovalStatus, escape, shorten};
use tokio::process::Command;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::Approvals;

/// Time for a client that asks a person itself to show up.
const DELAY: Duration = Duration::from_secs(1);
/// Requests that come this soon after a notification wait their turn, so a runaway agent cannot flood the desktop.
const PAUSE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(15);
const TITLE: &str = "shelld: approval needed";
const SHOWN_CHARS: usize = 200;

#[derive(Default)]
pub struct Notifier(Mutex<()>);

impl Approvals {
    pub(super) async fn call_attention_to(&self, id: &ApprovalId) {
        sleep(DELAY).await;
        let _turn = self.notifier.0.lock().await;
        let body = {
            let desk = self.queue.desk();
            let row =
                desk.find(id).map(|index| &desk.entries[index].row).filter(|row| row.status == ApprovalStatus::Open);
            row.filter(|row| !self.services.events.is_watched_by_a_person(&row.workspace)).map(describe)
        };
        let Some(body) = body else { return };
        let mut command = command(&body);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).kill_on_drop(true);
        if let Ok(Err(error)) = timeout(PATIENCE, command.status()).await {
            tracing::debug!(%error, "cannot show a desktop notification");
        }
        sleep(PAUSE).await;
    }
}

fn describe(row: &ApprovalRow) -> String {
    let action = row.actions.first().map(ToString::to_string).unwrap_or_default();
    let (client, action) =
        (escape(row.client.as_deref().unwrap_or("An agent")), escape(&shorten(&action, SHOWN_CHARS)));
    format!("{client} asks: {action}\nAnswer with `shellctl approvals --watch`.")
}

/// The text travels as an argument or a variable, never as part of a script.
fn command(body: &str) -> Command {
    let mut command;
    if cfg!(target_os = "macos") {
        command = Command::new("osascript");
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        command.args(["-e", script, TITLE, body]);
    } else if cfg!(windows) {
        command = Command::new("powershell");
        command.args(["-NoProfile", "-NonInteractive", "-Command", include_str!("notify.ps1")]);
        command.env("SHELLD_TITLE", TITLE).env("SHELLD_BODY", body);
    } else {
        command = Command::new("notify-send");
        // It expands backslashes in a body, and desktops read markup there.
        let body = body.replace('\\', r"\\").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        command.args(["--app-name=shelld", "--", TITLE, &body]);
    }
    command
}
