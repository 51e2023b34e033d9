//! A connection to the daemon that is opened on first use, and again after the daemon has restarted.

use std::sync::Arc;
use std::time::Duration;

use shelld_client::{Client, Connector, Error, Pending};
use shelld_protocol::{ErrorKind, Method};
use tokio::sync::{Mutex, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

/// How long a call that is over may still take to be sent, and then to be answered.
const GRACE: Duration = Duration::from_millis(400);

type Started<M> = Option<(Client, Pending<M>)>;

#[derive(Clone)]
pub struct Link {
    connector: Connector,
    client: Arc<Mutex<Option<Client>>>,
}

impl Link {
    pub fn new(connector: Connector) -> Self {
        Self { connector, client: Arc::default() }
    }

    /// Makes a call, and cancels it in the daemon once `over` returns. `name` names a connection that is new.
    ///
    /// A reply that crosses the cancellation is still given, since it may tell of a request that is open now.
    pub async fn call<M: Method, F: Future>(
        &self,
        name: String,
        params: M,
        over: impl Fn() -> F,
    ) -> Result<M::Result, Error> {
        let cancelled = || Error::from(ErrorKind::Cancelled.because("the call was cancelled"));
        let started = tokio::select! {
            started = self.start(name, params) => started?,
            () = async { over().await; sleep(GRACE).await } => None,
        };
        let (client, pending) = started.ok_or_else(cancelled)?;
        let id = pending.id();
        let mut reply = spawn_blocking(|| pending.wait());
        let reply = tokio::select! {
            reply = &mut reply => reply,
            () = async { over().await; } => {
                spawn_blocking(move || client.cancel(id));
                timeout(GRACE, reply).await.map_err(|_| cancelled())?
            }
        };
        Ok(reply.unwrap_or(Err(Error::Disconnected))?.value)
    }

    async fn start<M: Method>(&self, name: String, params: M) -> Result<Started<M>, Error> {
        // The lock is fair, so calls reach the daemon in the order they came.
        let mut slot = self.client.clone().lock_owned().await;
        let (connector, (sender, started)) = (self.connector.clone().named(&name), oneshot::channel());
        spawn_blocking(move || {
            let outcome = send(&mut slot, &connector, &params, || !sender.is_closed());
            let _ = sender.send(outcome);
        });
        started.await.unwrap_or(Err(Error::Disconnected))
    }
}

/// A call that could not be written has not reached the daemon, so it is the one kind that is sent again.
fn send<M: Method>(
    slot: &mut Option<Client>,
    connector: &Connector,
    params: &M,
    is_wanted: impl Fn() -> bool,
) -> Result<Started<M>, Error> {
    let client = match slot.take() {
        Some(client) => match client.start(params) {
            Err(Error::Disconnected) => connector.reconnect()?,
            pending => return Ok(Some((slot.insert(client).clone(), pending?))),
        },
        None => connector.connect()?,
    };
    let client = slot.insert(client);
    is_wanted().then(|| Ok((client.clone(), client.start(params)?))).transpose()
}
