//! The methods, a file for each or for each small family.

mod approval;
mod audit;
mod close;
mod connection;
mod create;
mod daemon;
mod events;
mod grants;
mod history;
mod interrupt;
mod list;
mod read;
mod run;
mod screen;
mod search;
mod send;

use jsonrpsee::types::ErrorObjectOwned;
use jsonrpsee::{Methods, RpcModule};
use shelld_protocol::{
    AuditReportParams, CheckParams, ErrorKind, METHODS, Method, RequestParams, RpcError, UnsubscribeParams,
};

use super::call::Call;
use super::{actions, params};

type Outcome<M> = Result<<M as Method>::Result, RpcError>;

pub fn module() -> Methods {
    let mut module = RpcModule::new(());
    macro_rules! serve {
        ($($handler:path),* $(,)?) => { $(register(&mut module, $handler);)* };
    }
    serve![connection::hello, connection::cancel, events::subscribe, events::unsubscribe];
    serve![create::create, run::run, send::send, read::read, close::close, interrupt::interrupt];
    serve![list::list, screen::screen, screen::resize, search::search, history::history];
    serve![approval::check, approval::request, approval::list, approval::resolve];
    serve![grants::list, grants::revoke, audit::list, audit::report];
    serve![daemon::info, daemon::stop, daemon::discover];
    debug_assert_eq!(module.method_names().count(), METHODS.len());
    module.into()
}

fn register<M: Method, F: Future<Output = Outcome<M>> + Send + 'static>(
    module: &mut RpcModule<()>,
    handler: fn(Call, M) -> F,
) {
    let registered = module.register_async_method(M::NAME, move |given, _, mut extensions| async move {
        let outcome = async {
            let call =
                extensions.remove::<Call>().ok_or_else(|| ErrorKind::Internal.because("a call came from nowhere"))?;
            let params = read_params(given.as_str())?;
            drop(given);
            handler(call, params).await
        };
        outcome.await.map_err(|error| ErrorObjectOwned::owned(error.code, error.message, Some(error.data)))
    });
    debug_assert!(registered.is_ok());
}

fn read_params<M: Method>(json: Option<&str>) -> Result<M, RpcError> {
    match (M::NAME, json) {
        (CheckParams::NAME | RequestParams::NAME | AuditReportParams::NAME, Some(json)) => actions::check_fields(json)?,
        // jsonrpsee's own clients name a subscription by position.
        (UnsubscribeParams::NAME, Some(json)) => {
            if let Ok([id]) = serde_json::from_str::<[u64; 1]>(json) {
                return params::parse(Some(&format!(r#"{{"subscription":{id}}}"#)));
            }
        }
        _ => {}
    }
    params::parse(json)
}

/// Reads the params of the methods that take the most kinds of value.
#[cfg(feature = "fuzzing")]
pub fn check_params(method: &str, json: Option<&str>) -> Result<(), RpcError> {
    use shelld_protocol::{ReadParams, ResolveParams, RunParams, SendParams};
    match method {
        RunParams::NAME => read_params::<RunParams>(json).map(drop),
        SendParams::NAME => read_params::<SendParams>(json).map(drop),
        ReadParams::NAME => read_params::<ReadParams>(json).map(drop),
        CheckParams::NAME => read_params::<CheckParams>(json).map(drop),
        ResolveParams::NAME => read_params::<ResolveParams>(json).map(drop),
        AuditReportParams::NAME => read_params::<AuditReportParams>(json).map(drop),
        UnsubscribeParams::NAME => read_params::<UnsubscribeParams>(json).map(drop),
        _ => {
            Err(ErrorKind::MethodNotFound
                .because(shelld_protocol::nearest(method, METHODS.iter().copied()).unwrap_or("")))
        }
    }
}
