//! Bytes on their way to one client or keeper.
//!
//! They are written on the spot, so the peer sets to work while the sender clears up. Only what does not fit is left
//! to a task, which outlives the outbox until it has delivered it.

use std::sync::Arc;

use shelld_os::Duplex;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Outbox {
    stream: Arc<Duplex>,
    backlog: watch::Sender<Backlog>,
}

#[derive(Default)]
struct Backlog {
    waiting: Vec<u8>,
    /// Those that wait and those that are being written. A task is delivering unless this is 0.
    unsent: usize,
    is_broken: bool,
}

impl Outbox {
    pub fn new(stream: Arc<Duplex>) -> Self {
        Self { stream, backlog: watch::Sender::default() }
    }

    /// Never waits. Those who could add without end mind [`Self::below`] or [`Self::unsent`]. False if the peer is gone.
    pub fn push(&self, bytes: &[u8]) -> bool {
        let (mut is_taken, mut needs_task) = (false, false);
        self.backlog.send_if_modified(|backlog| {
            let is_first = backlog.unsent == 0 && !backlog.is_broken;
            match if is_first { self.stream.write_now(bytes) } else { Ok(0) } {
                Ok(count) if !backlog.is_broken => {
                    backlog.waiting.extend_from_slice(&bytes[count..]);
                    backlog.unsent += bytes.len() - count;
                    (is_taken, needs_task) = (true, is_first && backlog.unsent > 0);
                }
                _ => backlog.is_broken = true,
            }
            !is_taken
        });
        if needs_task {
            tokio::spawn(self.clone().deliver());
        }
        is_taken
    }

    pub fn push_line(&self, mut line: String) {
        line.push('\n');
        self.push(line.as_bytes());
    }

    pub fn unsent(&self) -> usize {
        self.backlog.borrow().unsent
    }

    /// Waits until fewer than `bytes` are unsent.
    pub async fn below(&self, bytes: usize) {
        if self.unsent() >= bytes {
            let _ = self.backlog.subscribe().wait_for(|backlog| backlog.unsent < bytes).await;
        }
    }

    /// Returns when a write has found the peer gone.
    pub async fn broken(&self) {
        let _ = self.backlog.subscribe().wait_for(|backlog| backlog.is_broken).await;
    }

    async fn deliver(self) {
        let mut batch = Vec::new();
        loop {
            self.backlog.send_modify(|backlog| {
                backlog.unsent -= batch.len();
                batch = std::mem::take(&mut backlog.waiting);
            });
            if batch.is_empty() {
                return;
            }
            if self.stream.write_all(&batch).await.is_err() {
                return self
                    .backlog
                    .send_modify(|backlog| *backlog = Backlog { is_broken: true, ..Backlog::default() });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use interprocess::local_socket::traits::tokio::Listener;
    use tokio::io::AsyncReadExt;

    use super::*;

    async fn pair() -> (Outbox, Duplex) {
        let folder = tempfile::tempdir().unwrap();
        let socket = folder.path().join("socket");
        let listener = shelld_os::ipc::listen(&socket).unwrap();
        let ends = tokio::join!(listener.accept(), shelld_os::ipc::connect_async(&socket));
        (Outbox::new(Arc::new(Duplex::new(ends.0.unwrap()).unwrap())), Duplex::new(ends.1.unwrap()).unwrap())
    }

    #[tokio::test]
    async fn what_does_not_fit_arrives_in_order_even_after_the_outbox_is_dropped() {
        let (outbox, peer) = pair().await;
        let pieces: Vec<Vec<u8>> = (0..60).map(|piece| vec![piece; if piece % 3 == 1 { 300_000 } else { 7 }]).collect();
        let (mut received, mut peer) = (Vec::new(), &peer);
        for piece in &pieces {
            assert!(outbox.push(piece));
            // Reading a little makes room while older bytes still wait, which newer ones must not take.
            (&mut peer).take(50_000).read_buf(&mut received).await.unwrap();
        }
        assert!(outbox.unsent() > 0);
        drop(outbox);
        peer.read_to_end(&mut received).await.unwrap();
        assert!(received == pieces.concat());
    }

    #[tokio::test]
    async fn a_peer_that_leaves_with_bytes_unread_breaks_it() {
        let (outbox, peer) = pair().await;
        assert!(outbox.push(&vec![0; 4 << 20]));
        drop(peer);
        outbox.broken().await;
        outbox.below(1).await;
        assert!(!outbox.push(b"more"));
    }
}
