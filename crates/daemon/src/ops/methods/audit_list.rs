//! `audit.list`.

use shelld_protocol::{AuditEntries, AuditListParams, RpcError};

use crate::ops::call::Call;
use crate::ops::filters::FilterParams;
use crate::ops::handler::Handler;
use crate::store::Page;
use crate::util::sync::blocking;
use crate::util::validate;

const DEFAULT_ENTRIES: usize = 50;

impl Handler for AuditListParams {
    async fn handle(self, call: Call) -> Result<AuditEntries, RpcError> {
        let workspace = call.workspace_root(self.workspace.as_deref()).await?;
        let limit = validate::row_limit(self.limit, DEFAULT_ENTRIES);
        let page = Page { workspace: workspace.as_deref(), after: None, before: self.before, limit };
        let Self { since, until, session, client, outcome, text, .. } = self;
        let filters = FilterParams { since, until, session, client, outcome, text };
        let store = &call.daemon.services.store;
        blocking(|| Ok(AuditEntries { entries: store.audit(page, &filters.resolve(store, page.workspace)?)? }))
    }
}
