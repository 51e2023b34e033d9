//! The list of methods: each one's name, params and result.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::*;

/// Implemented by the params of each method.
pub trait Method: Serialize + DeserializeOwned + Send + 'static {
    const NAME: &'static str;
    type Result: Serialize + DeserializeOwned + Clone + Send + 'static;
}

/// The method name of a subscription's notifications.
pub const EVENT_NOTIFICATION: &str = "event";

/// Passes the list of methods to another macro. The daemon's dispatch and the OpenRPC document both come from it.
#[macro_export]
macro_rules! with_methods {
    ($callback:ident) => {
        $callback! {
                "hello": HelloParams => Hello,
                "cancel": CancelParams => Empty,
                "create": CreateParams => Created,
                "run": RunParams => Reply,
                "send": SendParams => Reply,
                "read": ReadParams => Reply,
                "close": CloseParams => Empty,
                "interrupt": InterruptParams => Reply,
                "list": ListParams => Sessions,
                "screen": ScreenParams => Screen,
                "resize": ResizeParams => Empty,
                "search": SearchParams => Matches,
                "diff": DiffParams => Diff,
        "undo": UndoParams => Undone,
        "history": HistoryParams => Runs,
                "approval.check": CheckParams => Verdict,
                "approval.request": RequestParams => Allowed,
                "approval.list": ApprovalListParams => Approvals,
                "approval.resolve": ResolveParams => Empty,
                "grants.list": GrantListParams => Grants,
                "grants.revoke": RevokeParams => Empty,
                "grants.revoke_many": RevokeManyParams => Revoked,
                "audit.list": AuditListParams => AuditEntries,
                "audit.report": AuditReportParams => Empty,
                "events.subscribe": SubscribeParams => u64,
                "events.unsubscribe": UnsubscribeParams => bool,
                "daemon.info": InfoParams => Info,
                "daemon.stop": StopParams => Empty,
                "rpc.discover": DiscoverParams => serde_json::Value,
            }
    };
}

macro_rules! implement_methods {
    ($($name:literal: $params:ident => $result:ty,)*) => {
        $(impl Method for $params {
            const NAME: &'static str = $name;
            type Result = $result;
        })*

        /// The name of every method.
        pub const METHODS: &[&str] = &[$($name),*];
    };
}

with_methods!(implement_methods);
