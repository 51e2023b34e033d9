//! Lines on their way to one client.

use std::io;

use interprocess::local_socket::tokio::Stream;
use tokio::io::AsyncWriteExt;
use tokio::sync::watch;

#[derive(Default)]
pub struct Outbox(watch::Sender<Backlog>);

#[derive(Default)]
struct Backlog {
    waiting: Vec<u8>,
    /// The size of what is being written.
    leaving: usize,
}

impl Outbox {
    /// Never waits. Those who could add without end wait for [`Self::below`] first.
    pub fn push(&self, line: &str) {
        self.0.send_modify(|backlog| {
            backlog.waiting.reserve(line.len() + 1);
            backlog.waiting.extend_from_slice(line.as_bytes());
            backlog.waiting.push(b'\n');
        });
    }

    /// Waits until fewer than `bytes` are unsent.
    pub async fn below(&self, bytes: usize) {
        let _ = self.0.subscribe().wait_for(|backlog| backlog.waiting.len() + backlog.leaving < bytes).await;
    }

    /// Runs until the client is gone.
    pub async fn deliver(&self, mut stream: &Stream) -> io::Error {
        let mut changes = self.0.subscribe();
        loop {
            drop(changes.wait_for(|backlog| !backlog.waiting.is_empty()).await);
            let mut batch = Vec::new();
            self.0.send_if_modified(|backlog| {
                batch = std::mem::take(&mut backlog.waiting);
                backlog.leaving = batch.len();
                false
            });
            if let Err(error) = stream.write_all(&batch).await {
                return error;
            }
            self.0.send_modify(|backlog| backlog.leaving = 0);
        }
    }
}
