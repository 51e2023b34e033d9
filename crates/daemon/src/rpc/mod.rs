//! JSON-RPC on the socket.
//!
//! A `connection` reads lines, `dispatch` hands each request to the jsonrpsee module built in `methods`, and replies
//! leave through its outbox. A method gets its checked `params` and the [`Call`](call::Call) that it serves.

mod actions;
mod call;
mod connection;
mod dispatch;
mod input;
mod methods;
mod params;
mod reply;

use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::Listener;
use interprocess::local_socket::traits::tokio::Listener as _;
use shelld_protocol::ErrorKind;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use self::connection::Connection;
#[cfg(feature = "fuzzing")]
pub use self::dispatch::refusals;
pub use self::params::{check_name, check_side, explain};
use crate::daemon::Daemon;

const MAX_CONNECTIONS: usize = 512;
/// The pause after a failure to accept, such as having run out of descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

pub async fn serve(listener: Listener, daemon: Arc<Daemon>) {
    let (methods, places) = (methods::module(), Arc::new(Semaphore::new(MAX_CONNECTIONS)));
    loop {
        let mut stream = match listener.accept().await {
            Ok(stream) => stream,
            Err(error) => {
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            }
        };
        let refusal = match (shelld_os::ipc::peer_pid(&stream), places.clone().try_acquire_owned()) {
            (Ok(pid), Ok(place)) => {
                match Connection::new(daemon.clone(), methods.clone(), stream, pid) {
                    Ok(connection) => drop(tokio::spawn(async move { (connection.serve().await, place) })),
                    Err(error) => tracing::warn!(%error, "cannot watch a connection"),
                }
                continue;
            }
            (Err(error), _) => ErrorKind::Forbidden.because(error.to_string()),
            (_, Err(_)) => ErrorKind::Limit.because(format!("{MAX_CONNECTIONS} connections are open; close some")),
        };
        tracing::warn!(%refusal, "refused a connection");
        let line = dispatch::failure(None, &refusal) + "\n";
        let _ = tokio::time::timeout(ACCEPT_PAUSE, stream.write_all(line.as_bytes())).await;
    }
}
