//! A connection on a tokio runtime that is watched for room to write only while it has none.
//!
//! tokio's own sockets are always watched both ways, so each read by the peer wakes this process for nothing. The
//! peer pays for that wake-up, in the middle of a call.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use rustix::io::Errno;
use tokio::io::unix::AsyncFd;
use tokio::io::{AsyncRead, Interest, ReadBuf};

/// How often a write is tried again while there is no descriptor left to wait with.
const WRITE_RETRY_INTERVAL: Duration = Duration::from_millis(10);

pub struct Duplex(AsyncFd<UnixStream>);

impl Duplex {
    pub fn new(stream: Stream) -> io::Result<Self> {
        let Stream::UdSocket(stream) = stream;
        Self::of_socket(UnixStream::from(OwnedFd::try_from(stream)?))
    }

    pub fn of_socket(socket: UnixStream) -> io::Result<Self> {
        Ok(Self(register(socket, Interest::READABLE)?))
    }

    /// Writes what fits at once, which may be nothing.
    pub fn write_now(&self, bytes: &[u8]) -> io::Result<usize> {
        match self.0.get_ref().write(bytes) {
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => Ok(0),
            written => written,
        }
    }

    pub async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        loop {
            let written = self.write_now(bytes)?;
            bytes = &bytes[written..];
            if bytes.is_empty() {
                return Ok(());
            }
            // A descriptor can be registered only once, so a copy does the waiting.
            match self.0.get_ref().try_clone().and_then(|copy| register(copy, Interest::WRITABLE)) {
                Ok(copy) => {
                    let _ready = copy.writable().await?;
                }
                Err(_) => tokio::time::sleep(WRITE_RETRY_INTERVAL).await,
            }
        }
    }

    /// Whether the peer is gone, as opposed to having only stopped sending.
    pub fn is_closed(&self) -> bool {
        let sent = rustix::net::send(&self.0, &[], rustix::net::SendFlags::DONTWAIT);
        matches!(sent, Err(Errno::PIPE | Errno::NOTCONN))
    }
}

fn register(socket: UnixStream, interest: Interest) -> io::Result<AsyncFd<UnixStream>> {
    // SAFETY: the socket owns its descriptor, and is never swapped for another.
    Ok(unsafe { AsyncFd::register_with_interest(socket, interest) }?)
}

impl AsyncRead for &Duplex {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        loop {
            let mut readable = ready!(self.0.poll_read_ready(context))?;
            let attempt = readable.try_io(|socket| socket.get_ref().read(buffer.initialize_unfilled()));
            if let Ok(result) = attempt {
                buffer.advance(result?);
                // A short read has emptied the socket, so another before the next event would find nothing.
                if buffer.remaining() > 0 {
                    readable.clear_ready();
                }
                return Poll::Ready(Ok(()));
            }
        }
    }
}
