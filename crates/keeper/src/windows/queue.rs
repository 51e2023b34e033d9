//! Blocking pipes made into bounded queues, since Windows cannot wait for several of them at once.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

const CAPACITY: usize = 256 << 10;
const CHUNK_BYTES: usize = 16 << 10;

/// Wakes the keeper's loop.
#[derive(Clone, Default)]
pub struct Bell(Arc<Watched<bool>>);

impl Bell {
    pub fn ring(&self) {
        self.0.change(|rung| *rung = true);
    }

    /// Returns at once if it has rung since the last wait.
    pub fn wait(&self, due: Option<Instant>) {
        *self.0.when(due, |rung| *rung) = false;
    }
}

/// Bytes between the keeper's loop, which never waits for them, and a thread that does.
#[derive(Clone)]
pub struct Queue {
    state: Arc<Watched<State>>,
    bell: Bell,
}

#[derive(Default)]
struct State {
    bytes: VecDeque<u8>,
    /// How many have ever been put in.
    total: u64,
    /// The thread is writing bytes that it has taken out.
    in_flight: bool,
    closed: bool,
}

impl Queue {
    /// A queue that a thread fills from `source`. It is closed at the source's end.
    pub fn from_source(bell: &Bell, mut source: impl Read + Send + 'static) -> io::Result<Self> {
        Self::served(bell, move |queue| {
            let mut chunk = vec![0; CHUNK_BYTES];
            while !queue.state.when(None, |state| state.closed || state.bytes.len() < CAPACITY).closed {
                let count @ 1.. = source.read(&mut chunk)? else { break };
                queue.state.change(|state| state.append(&chunk[..count]));
                queue.bell.ring();
            }
            Ok(())
        })
    }

    /// A queue that a thread empties into what `open` gives. It is closed when that fails.
    pub fn into_sink<Sink: Write>(
        bell: &Bell,
        open: impl FnOnce() -> io::Result<Sink> + Send + 'static,
    ) -> io::Result<Self> {
        Self::served(bell, move |queue| {
            let (mut sink, mut chunk) = (open()?, vec![0; CHUNK_BYTES]);
            loop {
                let mut state = queue.state.when(None, |state| state.closed || !state.bytes.is_empty());
                if state.closed {
                    return Ok(());
                }
                state.in_flight = true;
                let count = state.bytes.read(&mut chunk)?;
                drop(state);
                sink.write_all(&chunk[..count])?;
                sink.flush()?;
                queue.state.change(|state| state.in_flight = false);
                queue.bell.ring();
            }
        })
    }

    fn served(bell: &Bell, serve: impl FnOnce(&Self) -> io::Result<()> + Send + 'static) -> io::Result<Self> {
        let queue = Self { state: Arc::default(), bell: bell.clone() };
        let served = queue.clone();
        thread::Builder::new().spawn(move || {
            let _ = serve(&served);
            served.close();
        })?;
        Ok(queue)
    }

    /// Gives 0 if there is nothing now.
    pub fn take(&self, buffer: &mut [u8]) -> usize {
        self.state.change(|state| state.bytes.read(buffer).unwrap_or(0))
    }

    /// Gives 0 if there is no room now.
    pub fn put(&self, bytes: &[u8]) -> io::Result<usize> {
        self.state.change(|state| {
            if state.closed {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            let count = bytes.len().min(CAPACITY.saturating_sub(state.bytes.len()));
            state.append(&bytes[..count]);
            Ok(count)
        })
    }

    /// Bytes are in it, or on their way out.
    pub fn is_busy(&self) -> bool {
        let state = self.state.lock();
        !state.bytes.is_empty() || state.in_flight && !state.closed
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    pub fn clear(&self) {
        self.state.change(|state| state.bytes.clear());
    }

    pub fn close(&self) {
        self.state.change(|state| state.closed = true);
        self.bell.ring();
    }

    /// Waits until the source has ended or been silent for `quiet`, but not much beyond `due`.
    pub fn settle(&self, quiet: Duration, due: Instant) {
        loop {
            let before = self.state.lock().total;
            let state = self.state.when(Some(Instant::now() + quiet), |state| state.closed || state.total != before);
            if state.closed || state.total == before && state.bytes.len() < CAPACITY || Instant::now() >= due {
                return;
            }
        }
    }
}

impl State {
    fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
        self.total += bytes.len() as u64;
    }
}

/// A value that threads can wait on.
#[derive(Default)]
struct Watched<T> {
    value: Mutex<T>,
    changed: Condvar,
}

impl<T> Watched<T> {
    fn lock(&self) -> MutexGuard<'_, T> {
        self.value.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let result = change(&mut self.lock());
        self.changed.notify_all();
        result
    }

    /// Gives the value once `holds` is true of it, or at `due`.
    fn when(&self, due: Option<Instant>, holds: impl Fn(&T) -> bool) -> MutexGuard<'_, T> {
        let (value, waits) = (self.lock(), |value: &mut T| !holds(value));
        match due.map(|due| due.saturating_duration_since(Instant::now())) {
            Some(time) => self.changed.wait_timeout_while(value, time, waits).unwrap_or_else(PoisonError::into_inner).0,
            None => self.changed.wait_while(value, waits).unwrap_or_else(PoisonError::into_inner),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_than_both_queues_hold_arrives_whole() {
        let sent: Vec<u8> = (0..CAPACITY * 5).map(|index| (index % 251) as u8).collect();
        let (bell, (reader, writer)) = (Bell::default(), io::pipe().unwrap());
        let (outgoing, incoming) =
            (Queue::into_sink(&bell, || Ok(writer)).unwrap(), Queue::from_source(&bell, reader).unwrap());

        let (mut unsent, mut received, mut buffer) = (&sent[..], Vec::<u8>::new(), [0; 5000]);
        while received.len() < sent.len() {
            unsent = &unsent[outgoing.put(unsent).unwrap()..];
            match incoming.take(&mut buffer) {
                0 => bell.wait(None),
                count => received.extend(&buffer[..count]),
            }
        }
        assert!(received == sent);

        outgoing.close();
        while !incoming.is_closed() {
            bell.wait(None);
        }
        assert!(outgoing.put(b"late").is_err());
    }
}
