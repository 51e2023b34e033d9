//! Ends the hook, blocking the call, before the host would give up on it and go ahead.
//!
//! A thread watches the time, but is started only when something keeps the hook waiting.

use std::io::{self, Read};
use std::sync::Once;
use std::thread;
use std::time::{Duration, Instant};

#[cfg(not(unix))]
use std::io::Read as Source;
#[cfg(unix)]
use std::os::fd::AsFd as Source;

pub struct Deadline {
    began: Instant,
    limit: Duration,
    watcher: Once,
}

/// Reads under a deadline.
pub struct Watched<'a, R> {
    pub source: R,
    deadline: &'a Deadline,
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self { began: Instant::now(), limit, watcher: Once::new() }
    }

    /// Comes before anything that may block.
    pub fn watch(&self) {
        let (began, limit) = (self.began, self.limit);
        self.watcher.call_once(|| {
            thread::spawn(move || {
                thread::sleep(limit.saturating_sub(began.elapsed()));
                super::block(&format!("there was no verdict within {limit:?}"))
            });
        });
    }

    pub fn left(&self) -> Duration {
        self.limit.saturating_sub(self.began.elapsed())
    }

    pub fn reader<R>(&self, source: R) -> Watched<'_, R> {
        Watched { source, deadline: self }
    }

    #[cfg(unix)]
    fn is_soon_readable(&self, source: &impl Source) -> bool {
        use rustix::event::{PollFd, PollFlags, poll};
        const UNWATCHED: Duration = Duration::from_millis(100);
        let patience = UNWATCHED.checked_sub(self.began.elapsed()).and_then(|left| left.try_into().ok());
        patience.is_some_and(|patience| poll(&mut [PollFd::new(source, PollFlags::IN)], Some(&patience)) == Ok(1))
    }

    #[cfg(not(unix))]
    fn is_soon_readable(&self, _: &impl Source) -> bool {
        false
    }
}

impl<R: Read + Source> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !self.deadline.is_soon_readable(&self.source) {
            self.deadline.watch();
        }
        self.source.read(buffer)
    }
}
