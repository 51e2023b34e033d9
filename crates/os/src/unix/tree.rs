//! The processes that this one has started, however they daemonise.
//!
//! Nothing here takes a process id from the caller: only this process's descendants can be signalled.

use std::io;

use rustix::process::Signal;

use super::table;
use crate::Process;

/// Proof that this process leads its own session and inherits its descendants' orphans.
#[derive(Debug)]
pub struct OwnTree(());

impl OwnTree {
    pub fn claim() -> io::Result<Self> {
        if rustix::process::getsid(None)? != rustix::process::getpid() {
            rustix::process::setsid()?;
        }
        table::adopt_orphans()?;
        // The leader shares the terminal but is never in its foreground, and must outlast a hang-up or a file limit.
        for signal in
            [libc::SIGTTOU, libc::SIGTTIN, libc::SIGTSTP, libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGXFSZ]
        {
            // SAFETY: ignoring a signal installs no code.
            unsafe { libc::signal(signal, libc::SIG_IGN) };
        }
        Ok(Self(()))
    }

    pub fn members(&self) -> Vec<Process> {
        table::own_members()
    }

    /// Sends `signals` to each member that `chosen` accepts.
    pub fn signal(&self, signals: &[Signal], chosen: impl Fn(&Process) -> bool) {
        for member in self.members().iter().filter(|member| chosen(member)) {
            table::signal_own(member.pid, signals);
        }
    }
}
