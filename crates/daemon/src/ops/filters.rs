//! The filters that `history` and `audit.list` share.

use std::path::Path;

use shelld_protocol::{RpcError, Timestamp, limits};

use crate::store::{Filter, Filtered, Store, TextFilter};
use crate::util::validate;

pub struct FilterParams<T: Filtered> {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub session: Option<String>,
    pub client: Option<String>,
    pub outcome: Option<T::Outcome>,
    pub text: Option<String>,
}

impl<T: Filtered> FilterParams<T> {
    /// Checks the params, and finds the sessions that `session` means in `workspace`. Blocks.
    pub fn resolve(self, store: &Store, workspace: Option<&Path>) -> Result<Filter<T>, RpcError> {
        let Self { since, until, session, client, outcome, text } = self;
        if since.zip(until).is_some_and(|(since, until)| until < since) {
            return Err(RpcError::invalid_param("until", "it is earlier than `since`"));
        }
        if let Some(name) = &client {
            validate::name("client", name)?;
        }
        let text = text.as_deref().map(text_filter).transpose()?;
        let mut sessions = None;
        if let Some(key) = &session {
            validate::name("session", key)?;
            sessions = Some(store.session_ids(workspace, key)?);
        }
        Ok(Filter { since, until, sessions, client, outcome, text })
    }
}

fn text_filter(text: &str) -> Result<TextFilter, RpcError> {
    if text.len() > limits::NOTE_BYTES {
        return Err(RpcError::invalid_param("text", format!("it may have {} bytes", limits::NOTE_BYTES)));
    }
    TextFilter::new(text).map_err(|error| RpcError::invalid_param("text", error))
}
