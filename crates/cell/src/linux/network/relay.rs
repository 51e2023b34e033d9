//! Copies one direction of a connection.

use std::io;

use tokio::io::AsyncWriteExt;
use tokio::net::tcp::{ReadHalf, WriteHalf};

/// With less, a download at full speed takes longer. Splicing gains no more than this does.
const BUFFER_BYTES: usize = 256 << 10;

/// Copies until `from` ends, and then ends `to`. Most connections are idle, so it holds a buffer only while data flows.
pub(super) async fn copy(from: ReadHalf<'_>, mut to: WriteHalf<'_>) -> io::Result<()> {
    loop {
        from.readable().await?;
        let mut buffer = Vec::with_capacity(BUFFER_BYTES);
        loop {
            match from.try_read_buf(&mut buffer) {
                Ok(0) => return to.shutdown().await,
                Ok(_) => to.write_all(&buffer).await?,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) => return Err(error),
            }
            buffer.clear();
        }
    }
}
