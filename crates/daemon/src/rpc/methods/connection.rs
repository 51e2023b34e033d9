//! `hello` and `cancel`.

use std::sync::Arc;

use shelld_protocol::{CancelParams, Empty, ErrorKind, Hello, HelloParams, METHODS, PROTOCOL, Role, VERSION};

use super::{Call, Outcome, params};
use crate::approval::Caller;
use crate::sync::lock;

pub async fn hello(call: Call, given: HelloParams) -> Outcome<HelloParams> {
    given.client.as_deref().map_or(Ok(()), |name| params::check_name("client", name))?;
    if call.serial > 0 {
        return Err(ErrorKind::Forbidden.because("`hello` must be a connection's first call; open another"));
    }
    let (is_person, pid) = (given.role == Some(Role::Person), call.caller.pid);
    if is_person && pid.is_none_or(|pid| call.daemon.sessions.contains_process(pid)) {
        return Err(
            ErrorKind::Forbidden.because("nothing inside a session may act as a person; use a terminal of your own")
        );
    }
    *lock(&call.connection.caller) = Arc::new(Caller { name: given.client, pid, is_person });
    Ok(Hello {
        version: VERSION.into(),
        protocol: PROTOCOL,
        features: METHODS.iter().map(|name| (*name).into()).collect(),
    })
}

pub async fn cancel(call: Call, given: CancelParams) -> Outcome<CancelParams> {
    call.connection.cancel(&given.id);
    Ok(Empty {})
}
