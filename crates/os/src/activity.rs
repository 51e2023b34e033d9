//! What a process's threads are doing. The keeper's channel carries these types, so they are a stored format.

use serde::{Deserialize, Serialize};

/// Whether a thread waits for its terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ThreadState {
    /// Asleep on something else.
    Elsewhere,
    /// The system will not say.
    Unknown,
    /// Asleep in poll, select or epoll, with the terminal in the set.
    Polling,
    /// On a processor, or about to be.
    Running,
    /// Asleep in a plain read of the terminal.
    Reading,
}

/// A thread that will wake up even if nothing happens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Timer {
    pub thread: u32,
    /// The most time that is left. Of a relative timeout the kernel shows only the whole length.
    pub left_us: u64,
    pub kind: TimerKind,
}

/// What else would wake a thread that has a [`Timer`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimerKind {
    /// Input from the terminal.
    Terminal,
    /// Nothing: the thread only lets time pass.
    Sleep,
    /// Another descriptor, or another thread.
    Other,
}

/// A socket that leads to another program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Connection {
    Network,
    /// A Unix socket, through which the terminal itself can be handed over.
    Local,
}
