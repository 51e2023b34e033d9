//! The reply that `run`, `send`, `read` and `interrupt` share, and the params that shape it.

use std::sync::Arc;

use shelld_protocol::{
    Format, Overflow, ReadParams, Reply, RpcError, RunParams, SendParams, Span, Stream, Until, limits,
};

use super::call::Call;
use super::perform::Outcome;
use crate::session::read::{self, ReplyOptions, Selection};
use crate::session::wait::wait_for_reply;
use crate::session::{Run, STDERR, STDOUT, Session, Typist, before_reply, between_calls, changes, learn_secrets};
use crate::util::validate;

/// A page must hold any one character, or paging would never get past it.
const MIN_OUTPUT_BYTES: usize = 4;

/// The three params types have the same fields, and differ in their defaults.
macro_rules! reply_options_from {
    ($params:ty, wait_ms: $wait_ms:expr, until: $until:expr, overflow: $overflow:expr) => {
        impl TryFrom<&$params> for ReplyOptions {
            type Error = RpcError;

            fn try_from(params: &$params) -> Result<Self, RpcError> {
                let pattern = params.pattern.as_deref().map(validate::pattern).transpose()?;
                let max_bytes = params.max_bytes.unwrap_or(limits::DEFAULT_OUTPUT_BYTES);
                validate::in_range("max_bytes", max_bytes, MIN_OUTPUT_BYTES..=limits::OUTPUT_BYTES)?;
                Ok(Self {
                    wait: validate::duration(params.wait_ms.unwrap_or($wait_ms)),
                    until: params.until.unwrap_or(if pattern.is_some() { Until::Exit } else { $until }),
                    pattern,
                    max_bytes,
                    format: params.format.unwrap_or(Format::Text),
                    overflow: params.overflow.unwrap_or($overflow),
                    returns_if_blocked: params.return_if_blocked.unwrap_or(false),
                    mask: params.mask.unwrap_or(false),
                })
            }
        }
    };
}

reply_options_from!(RunParams, wait_ms: limits::DEFAULT_RUN_WAIT_MS, until: Until::Settled, overflow: Overflow::Elide);
reply_options_from!(SendParams, wait_ms: limits::DEFAULT_SEND_WAIT_MS, until: Until::Settled, overflow: Overflow::Elide);
reply_options_from!(ReadParams, wait_ms: 0, until: Until::Output, overflow: Overflow::Page);

/// Reads the param `stream`.
pub fn stream_index(session: &Session, stream: Option<Stream>) -> Result<usize, RpcError> {
    if stream != Some(Stream::Stderr) {
        return Ok(STDOUT);
    }
    if session.has_terminal() {
        let problem = "a terminal has one stream; only a run with `tty: false` has `stderr`";
        return Err(RpcError::invalid_param("stream", problem));
    }
    Ok(STDERR)
}

/// Brings the session's secrets up to date, if the call wants them masked.
pub async fn prepare_masking(call: &Call, session: &Arc<Session>, mask: bool) -> Result<(), RpcError> {
    if mask { call.unless_aborted(learn_secrets(session)).await? } else { Ok(()) }
}

/// Output that a call will wait for, and then reply with.
pub struct PendingReply<'a> {
    session: Arc<Session>,
    selection: Selection,
    options: &'a ReplyOptions,
    /// Where the error stream of a run on pipes is to start, if it is wanted.
    pub stderr_start: Option<u64>,
    pub moves_default_cursors: bool,
    matched_stream: Option<usize>,
    unread: Option<Span>,
}

impl<'a> PendingReply<'a> {
    pub fn new(session: Arc<Session>, selection: Selection, options: &'a ReplyOptions) -> Self {
        Self {
            session,
            selection,
            options,
            stderr_start: Some(0),
            moves_default_cursors: true,
            matched_stream: None,
            unread: None,
        }
    }

    /// The output of a command that this call has just started.
    pub async fn of_new_run(session: Arc<Session>, run: Arc<Run>, options: &'a ReplyOptions) -> Result<Self, RpcError> {
        let start = read::start_of(&session, &run).await;
        run.require_delivered()?;
        Ok(Self::new(
            session,
            Selection { run: Some(run), start, ends_with_run: true, ..Selection::default() },
            options,
        ))
    }

    /// The same for a live shell, where output that the client has not seen may come before the command's note.
    pub async fn of_new_command(
        call: &Call,
        session: Arc<Session>,
        run: Arc<Run>,
        note_bytes: u64,
        options: &'a ReplyOptions,
    ) -> Result<Self, RpcError> {
        let mut pending = Self::of_new_run(session, run, options).await?;
        let note_start = pending.selection.start.saturating_sub(note_bytes);
        pending.unread = between_calls::unread_output(&pending.session, &call.caller, note_start);
        Ok(pending)
    }

    /// The output that the client has yet to see.
    pub fn of_unread(call: &Call, session: Arc<Session>, run: Option<Arc<Run>>, options: &'a ReplyOptions) -> Self {
        let [start, stderr_start] = read::default_cursors(&session, call.client_name());
        let selection = Selection { ends_with_run: run.is_some(), run, start, ..Selection::default() };
        Self { stderr_start: Some(stderr_start), ..Self::new(session, selection, options) }
    }

    fn wanted_stderr(&self) -> Option<u64> {
        self.stderr_start.filter(|_| !self.session.has_terminal())
    }
}

impl Outcome for PendingReply<'_> {
    type Reply = Reply;

    async fn wait(&mut self, call: &Call) -> Result<(), RpcError> {
        let waiting = wait_for_reply(&self.session, &self.selection, self.wanted_stderr(), self.options);
        self.matched_stream = call.unless_aborted(waiting).await?;
        prepare_masking(call, &self.session, self.options.mask).await?;
        before_reply(&self.session, self.selection.run.as_ref()).await;
        Ok(())
    }

    async fn reply(self, call: &Call) -> Result<Reply, RpcError> {
        let session = &self.session;
        let mut reply = read::reply(session, &self.selection, self.options, self.matched_stream)?;
        reply.pending_input = Typist::of(&call.caller).pending_input(session);
        let mut cursors = [0; 2];
        cursors[self.selection.stream] = reply.cursor.0;
        if let Some(start) = self.wanted_stderr() {
            cursors[STDERR] = read::add_stderr(session, &mut reply, start, self.options)?;
        }
        reply.unread = self.unread;
        if self.moves_default_cursors {
            read::advance_default_cursors(session, call.client_name(), cursors);
            between_calls::add_to_reply(session, &call.caller, &mut reply);
        } else {
            between_calls::note_other_reply(session, &call.caller, &reply);
        }
        changes::add_to_reply(session, &mut reply).await;
        Ok(reply)
    }
}
