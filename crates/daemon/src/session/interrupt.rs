//! Stopping a whole command line: politely, then by force.
//!
//! Ctrl-C alone does not stop `a; b` if `a` catches it. So the shell is told to abandon its line as well.

use std::sync::Arc;
use std::time::Duration;

use shelld_keeper::channel::{Request, Signal, Target};
use shelld_protocol::{ErrorKind, RpcError, Timestamp};
use tokio::time::{Instant, timeout};

use super::{Phase, Run, Session};
use crate::approval::{Approved, Stop};
use crate::store::Write;

/// How long a command has to clean up.
const GRACE: Duration = Duration::from_millis(1500);
const KILL_INTERVAL: Duration = Duration::from_millis(100);
const PATIENCE: Duration = Duration::from_secs(8);
/// Timers cannot be set arbitrarily far ahead.
const LONGEST_KILL_AFTER: Duration = Duration::from_secs(365 * 24 * 3600);

impl Session {
    pub async fn interrupt(&self, _: Approved<Stop>, run: &Run) -> Result<(), RpcError> {
        self.stop(run).await
    }

    /// `kill_after_ms` was approved with the command.
    pub(super) fn interrupt_at(self: &Arc<Self>, run: &Arc<Run>, at: Option<Timestamp>) {
        let Some(at) = at else { return };
        let (session, run) = (self.clone(), run.clone());
        let delay = Duration::from_millis(at.0.saturating_sub(Timestamp::now().0)).min(LONGEST_KILL_AFTER);
        tokio::spawn(async move {
            if !session.ends_within(&run, delay).await && session.stop(&run).await.is_err() {
                tracing::warn!(session = %session.id, "a command outlived kill_after_ms");
            }
        });
    }

    async fn stop(&self, run: &Run) -> Result<(), RpcError> {
        self.taken(run).await;
        let state = self.state.subscribe();
        let pid = {
            // The state's lock keeps the command from ending meanwhile.
            let state = state.borrow();
            if !run.is_running() {
                return Ok(());
            }
            run.row().interrupted = true;
            self.services.store.later(Write::Run(Box::new(run.row().clone())));
            state.record.row.pid
        };
        let argv = shelld_os::argv(pid).unwrap_or_default();
        if !self.one_shot && (argv.is_empty() || self.is_own_shell(&argv)) {
            self.stop_in_live_shell(run).await;
        } else {
            self.stop_with_shell(run, argv.first().is_some_and(|program| *program == self.shell.name())).await;
        }
        if run.is_running() {
            let message =
                format!("the command in {} cannot be stopped, even by force; close the session", self.label());
            return Err(ErrorKind::Busy.because(message));
        }
        // The terminal has been tidied by the time this is answered.
        self.probe().await;
        Ok(())
    }

    async fn stop_in_live_shell(&self, run: &Run) {
        self.signal(run, Target::Shell, Signal::Interrupt);
        self.signal(run, Target::Foreground, Signal::Interrupt);
        self.ask_for_end_mark();
        let (mut wait, deadline) = (GRACE, Instant::now() + PATIENCE);
        while !self.ends_within(run, wait).await && Instant::now() < deadline {
            // The shell's script takes SIGURG as an interrupt that no `trap` of the command's can ignore.
            self.signal(run, Target::Shell, Signal::Urgent);
            self.signal(run, Target::Shell, Signal::Interrupt);
            self.signal(run, Target::Foreground, Signal::Kill);
            if let Some(keys) =
                self.shell.live().ok().map(|dialect| dialect.wake_keys()).filter(|keys| !keys.is_empty())
            {
                self.tell(&Request::Input { id: 0, run: run.number, secret: 0 }, keys);
            }
            self.ask_for_end_mark();
            wait = KILL_INTERVAL;
        }
    }

    /// For a one-shot, or a live shell that has become another program. A shell that is not interactive would go
    /// on with its list after SIGINT, so it gets SIGTERM.
    async fn stop_with_shell(&self, run: &Run, is_still_the_shell: bool) {
        self.signal(run, Target::Shell, if is_still_the_shell { Signal::Terminate } else { Signal::Interrupt });
        self.signal(run, Target::Foreground, Signal::Interrupt);
        let mut wait = GRACE;
        for _ in 0..3 {
            if timeout(wait, self.until(|state| state.phase == Phase::Gone)).await.is_ok() {
                return;
            }
            self.signal(run, Target::Shell, Signal::Kill);
            self.signal(run, Target::Foreground, Signal::Kill);
            wait = KILL_INTERVAL;
        }
        self.ends_within(run, PATIENCE).await;
    }

    fn signal(&self, run: &Run, target: Target, signal: Signal) {
        self.tell(&Request::Signal { run: run.number, target, signal }, &[]);
    }

    async fn ends_within(&self, run: &Run, time: Duration) -> bool {
        timeout(time, self.until(|_| !run.is_running())).await.is_ok()
    }
}
