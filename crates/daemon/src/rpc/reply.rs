//! The Wait and Output params, and the reply that `run`, `send`, `read` and `interrupt` share.

use std::sync::Arc;

use shelld_protocol::{Format, Overflow, ReadParams, Reply, RpcError, RunParams, SendParams, Until, limits};

use super::call::Call;
use super::params;
use crate::session::{Range, Run, Session, Watch};
use crate::sync::lock;

/// A page must hold any one character, or paging would never get past it.
const MIN_OUTPUT_BYTES: usize = 4;

macro_rules! watch_of {
    ($params:ty, $wait_ms:expr, $until:expr, $overflow:expr) => {
        impl TryFrom<&$params> for Watch {
            type Error = RpcError;

            fn try_from(given: &$params) -> Result<Self, RpcError> {
                let max_bytes = given.max_bytes.unwrap_or(limits::DEFAULT_OUTPUT_BYTES);
                Ok(Self {
                    wait: params::duration(given.wait_ms.unwrap_or($wait_ms)),
                    until: given.until.unwrap_or(if given.pattern.is_some() { Until::Exit } else { $until }),
                    pattern: given.pattern.as_deref().map(params::pattern).transpose()?,
                    max_bytes: params::within("max_bytes", max_bytes, MIN_OUTPUT_BYTES..=limits::OUTPUT_BYTES)?,
                    format: given.format.unwrap_or(Format::Text),
                    overflow: given.overflow.unwrap_or($overflow),
                })
            }
        }
    };
}

watch_of!(RunParams, limits::DEFAULT_RUN_WAIT_MS, Until::Settled, Overflow::Elide);
watch_of!(SendParams, limits::DEFAULT_SEND_WAIT_MS, Until::Settled, Overflow::Elide);
watch_of!(ReadParams, 0, Until::Output, Overflow::Page);

/// What a reply is to be about.
pub struct Subject {
    /// The command to wait for. Without one, the reply tells of the latest.
    pub run: Option<Arc<Run>>,
    pub range: Range,
    /// Where the error stream of a run on pipes is to start, if it is wanted.
    pub stderr: Option<u64>,
    pub moves_cursor: bool,
}

impl Subject {
    /// A command that this call has just started.
    pub async fn started(session: &Session, run: Arc<Run>) -> Self {
        session.taken(&run).await;
        let start = run.row().start;
        let range = Range {
            start: start.map_or_else(|| session.log_end(0), |start| start.0),
            within_run: true,
            ..Range::default()
        };
        Self { run: Some(run), range, stderr: Some(0), moves_cursor: true }
    }

    /// What the client has yet to see.
    pub fn unseen(call: &Call, session: &Session, run: Option<Arc<Run>>) -> Self {
        let [start, stderr] = session.default_cursors(call.reader());
        let range = Range { start, within_run: run.is_some(), ..Range::default() };
        Self { run, range, stderr: Some(stderr), moves_cursor: true }
    }

    pub async fn reply(self, call: &Call, session: &Session, watch: &Watch) -> Result<Reply, RpcError> {
        let Self { run, range, stderr, moves_cursor } = self;
        let matched = call.unless_aborted(session.wait(run.as_ref(), range, watch)).await?;
        let mut reply = session.reply(run.as_ref(), range, watch, matched)?;
        reply.pending_input = lock(&session.typing).pending(&call.typist());
        let mut cursors = [0; 2];
        cursors[range.stream] = reply.cursor.0;
        if let Some(start) = stderr.filter(|_| !session.has_terminal()) {
            cursors[1] = session.add_stderr(&mut reply, start, watch)?;
        }
        if moves_cursor {
            session.advance_cursors(call.reader(), cursors);
        }
        Ok(reply)
    }
}
