//! `daemon.info`, `daemon.stop` and `rpc.discover`.

use futures_util::future::join_all;
use shelld_protocol::{DiscoverParams, Empty, Info, InfoParams, PROTOCOL, StopParams, VERSION};

use super::{Call, Outcome, close};

/// Clients may go on starting sessions while the others close.
const CLOSING_ROUNDS: usize = 4;

pub async fn info(_: Call, _: InfoParams) -> Outcome<InfoParams> {
    Ok(Info { version: VERSION.into(), protocol: PROTOCOL, pid: std::process::id() })
}

pub async fn stop(call: Call, given: StopParams) -> Outcome<StopParams> {
    call.require_person("stop the daemon")?;
    for _ in (0..CLOSING_ROUNDS).filter(|_| given.close_sessions.unwrap_or(false)) {
        let live = call.daemon.sessions.live();
        join_all(live.iter().map(|session| close::end(&call, session, false)))
            .await
            .into_iter()
            .collect::<Result<(), _>>()?;
    }
    tokio::spawn(async move {
        call.delivered().await;
        call.daemon.stop.notify_one();
    });
    Ok(Empty {})
}

pub async fn discover(_: Call, _: DiscoverParams) -> Outcome<DiscoverParams> {
    Ok(shelld_protocol::openrpc::document())
}
