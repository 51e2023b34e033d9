//! The keeper's end of its connection to the daemon. It never blocks, so a stuck daemon cannot stall a session.

use std::io::{self, Read, Write};

use crate::channel::{self, Frame, MAX_FRAME, Notice, Request};
use crate::system::Stream;

pub struct Link {
    pub stream: Stream,
    incoming: Vec<u8>,
    outgoing: Vec<u8>,
}

impl Link {
    pub fn new(stream: Stream) -> Self {
        Self { stream, incoming: Vec::new(), outgoing: Vec::new() }
    }

    /// Reads once. An error means that the daemon is gone.
    pub fn fill(&mut self, scratch: &mut [u8]) -> io::Result<()> {
        match self.stream.read(scratch) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(count) => self.incoming.extend_from_slice(&scratch[..count]),
            Err(error) if is_transient(&error) => {}
            Err(error) => return Err(error),
        }
        Ok(())
    }

    pub fn next_frame(&mut self) -> io::Result<Option<Frame<Request>>> {
        channel::decode(&mut self.incoming)
    }

    pub fn queue(&mut self, notice: &Notice, payload: &[u8]) {
        // Nothing that a keeper says is too long, or fails to serialise.
        let _ = channel::encode(notice, payload, &mut self.outgoing);
    }

    pub fn is_backed_up(&self) -> bool {
        !self.outgoing.is_empty()
    }

    /// Writes what the connection takes. An error means that the daemon is gone, or has stopped reading.
    pub fn flush(&mut self) -> io::Result<()> {
        while !self.outgoing.is_empty() {
            match self.stream.write(&self.outgoing) {
                Ok(count) => drop(self.outgoing.drain(..count)),
                Err(error) if is_transient(&error) && self.outgoing.len() <= MAX_FRAME => return Ok(()),
                Err(error) => return Err(error),
            }
        }
        self.outgoing.shrink_to(4096);
        Ok(())
    }
}

fn is_transient(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted)
}
