//! `hello`.

use std::sync::Arc;

use shelld_protocol::{ErrorKind, Hello, HelloParams, METHODS, PROTOCOL, Role, RpcError, VERSION};

use crate::approval::Caller;
use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::util::sync::lock;
use crate::util::validate;

impl Handler for HelloParams {
    async fn handle(self, call: Call) -> Result<Hello, RpcError> {
        if let Some(name) = &self.client {
            validate::name("client", name)?;
        }
        if call.number > 0 {
            return Err(ErrorKind::Forbidden.because("`hello` must be a connection's first call; open another"));
        }
        let pid = call.caller.pid;
        let is_person = self.role == Some(Role::Person);
        if is_person && call.is_from_inside_session() {
            let message = "nothing inside a session may act as a person; use a terminal of your own";
            return Err(ErrorKind::Forbidden.because(message));
        }
        *lock(&call.client.caller) = Arc::new(Caller { name: self.client, pid, is_person });
        let features = METHODS.iter().map(|name| name.to_string()).collect();
        Ok(Hello { version: VERSION.into(), protocol: PROTOCOL, features })
    }
}
