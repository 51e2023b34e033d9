//! `events.subscribe` and `events.unsubscribe`.

use jsonrpsee::types::{SubscriptionPayload, SubscriptionResponse};
use shelld_protocol::{EVENT_NOTIFICATION, ErrorKind, SubscribeParams, UnsubscribeParams};

use super::{Call, Outcome};
use crate::rpc::connection::Subscription;
use crate::sync::lock;

const MAX_SUBSCRIPTIONS: usize = 16;
/// While this much is unsent, events wait in their inbox, which tells a client that has fallen behind.
const MAX_UNSENT_BYTES: usize = 64 << 10;

pub async fn subscribe(call: Call, given: SubscribeParams) -> Outcome<SubscribeParams> {
    let workspace = call.optional_workspace(given.workspace.as_deref())?.map(|workspace| workspace.root);
    let (connection, id) = (call.connection.clone(), call.serial + 1);
    let mut subscriptions = lock(&connection.subscriptions);
    if subscriptions.len() >= MAX_SUBSCRIPTIONS {
        return Err(ErrorKind::Limit.because(format!("a connection may have {MAX_SUBSCRIPTIONS} subscriptions")));
    }
    let inbox = call.daemon.services.events.subscribe(workspace.clone(), call.caller.is_person);
    let forward = tokio::spawn(async move {
        call.answered().await;
        loop {
            call.connection.outbox.below(MAX_UNSENT_BYTES).await;
            let event = inbox.next().await;
            let payload = SubscriptionPayload { subscription: id.into(), result: &*event };
            let notification = SubscriptionResponse::new(EVENT_NOTIFICATION.into(), payload);
            call.connection.outbox.push_line(serde_json::to_string(&notification).unwrap_or_default());
        }
    });
    subscriptions.push(Subscription { id, workspace, task: forward.abort_handle() });
    Ok(id)
}

pub async fn unsubscribe(call: Call, given: UnsubscribeParams) -> Outcome<UnsubscribeParams> {
    let workspace = call.optional_workspace(given.workspace.as_deref())?.map(|workspace| workspace.root);
    let is_meant = |subscription: &mut Subscription| {
        given.subscription.is_none_or(|id| id == subscription.id)
            && (workspace.is_none() || workspace == subscription.workspace)
    };
    Ok(lock(&call.connection.subscriptions).extract_if(.., is_meant).count() > 0)
}
