//! `read`.

use shelld_protocol::{ReadParams, Reply, RpcError};

use super::interrupt::set_interrupt_on_disconnect;
use crate::ops::call::Call;
use crate::ops::handler::Handler;
use crate::ops::perform::Outcome;
use crate::ops::reply::{PendingReply, prepare_masking, stream_index};
use crate::ops::session_of_run::session_of_run;
use crate::session::STDERR;
use crate::session::read::{self, ReplyOptions, Selection};

impl Handler for ReadParams {
    async fn handle(self, call: Call) -> Result<Reply, RpcError> {
        let options = ReplyOptions::try_from(&self)?;
        let session = match (self.session.as_deref().filter(|key| !key.is_empty()), &self.run) {
            (Some(key), _) => call.session(&self.workspace, key).await?,
            (None, Some(run)) => session_of_run(&call, &self.workspace, run).await?,
            (None, None) => return Err(RpcError::invalid_param("session", "it is required unless `run` is given")),
        };
        let stream = stream_index(&session, self.stream)?;
        let named_run = self.run.as_ref().map(|id| session.find_run(id)).transpose()?;
        if let Some(run) = &named_run {
            set_interrupt_on_disconnect(&call, &session, run, self.interrupt_on_disconnect);
        } else if self.interrupt_on_disconnect.is_some() {
            return Err(RpcError::invalid_param("interrupt_on_disconnect", "it needs `run`, to name the command"));
        }
        let default_starts = match &named_run {
            Some(run) => [read::start_of(&session, run).await, 0],
            None if self.last_lines.is_some() => [0, 0],
            None => read::default_cursors(&session, call.client_name()),
        };
        let start = match self.cursor {
            Some(cursor) => read::check_cursor(&session, cursor, stream)?,
            None => default_starts[stream],
        };
        let end = self.end.map(|cursor| cursor.0);
        if let Some(end) = end
            && self.cursor.is_some()
            && end < start
        {
            return Err(RpcError::invalid_param("end", format!("{end} is before `cursor`, which is {start}")));
        }

        // A pattern must not see a secret that is learnt only for the reply.
        prepare_masking(&call, &session, options.mask && options.pattern.is_some()).await?;
        let ends_with_run = named_run.is_some();
        let run = named_run.or_else(|| session.latest_run().filter(|run| run.is_running()));
        let selection = Selection { run, stream, start, end, ends_with_run, last_lines: self.last_lines };
        let mut pending = PendingReply::new(session, selection, &options);
        let wants_both_streams = self.stream.is_none() && self.cursor.is_none();
        pending.stderr_start = if wants_both_streams { Some(default_starts[STDERR]) } else { None };
        pending.moves_default_cursors = self.cursor.is_none() && self.run.is_none();
        pending.wait(&call).await?;
        pending.reply(&call).await
    }
}
