//! Passes Ctrl-C on to a command. A second one stops it by force.

use std::sync::mpsc::{self, Sender};
use std::time::Duration;

use shelld_client::Connector;
use shelld_protocol::{RunId, SendParams};

use super::GLANCE_BYTES;
use crate::context::Target;
use crate::failure::{Result, exit};
use crate::term;

/// How long a Ctrl-C waits for a command that is just starting. After that it ends this program instead.
const START_PATIENCE: Duration = Duration::from_millis(500);

pub struct CtrlC(Sender<(Target, Option<RunId>)>);

impl CtrlC {
    /// Call this before the command starts, so that no Ctrl-C falls between its start and [`aim`](Self::aim).
    pub fn catch(connector: &Connector) -> Self {
        let (sender, aims) = mpsc::channel();
        let (connector, mut aim, mut is_repeated) = (connector.clone(), None, false);
        term::catch_interrupt(move || {
            aim = aim.take().or_else(|| aims.recv_timeout(START_PATIENCE).ok());
            let is_passed =
                aim.as_ref().is_some_and(|(target, run)| pass(&connector, target, run, is_repeated).is_ok());
            if !is_passed {
                term::restore();
                std::process::exit(exit::CANCELLED);
            }
            is_repeated = true;
        });
        Self(sender)
    }

    pub fn aim(&self, target: &Target, run: Option<RunId>) {
        let _ = self.0.send((target.clone(), run));
    }
}

/// Uses a connection of its own, since the daemon may have restarted since the command began.
fn pass(connector: &Connector, target: &Target, run: &Option<RunId>, is_repeated: bool) -> Result<()> {
    let client = connector.clone().named("shellctl ctrl-c").connect()?;
    let key = SendParams {
        run: run.clone(),
        keys: Some(vec!["ctrl-c".into()]),
        wait_ms: Some(0),
        approval_wait_ms: Some(0),
        max_bytes: Some(GLANCE_BYTES),
        overflow: Some(shelld_protocol::Overflow::Page),
        ..target.send()
    };
    // A run on pipes has no keyboard.
    if is_repeated || client.call(&key).is_err() {
        client.call(&target.interrupt(run.clone()))?;
    }
    Ok(())
}
