//! `read`.

use shelld_protocol::{ReadParams, RpcError, Stream};

use super::{Call, Outcome};
use crate::rpc::reply::Subject;
use crate::session::{Range, Watch};

pub async fn read(call: Call, given: ReadParams) -> Outcome<ReadParams> {
    let watch = Watch::try_from(&given)?;
    let session = call.session(&given.workspace, &given.session)?;
    let stream = usize::from(given.stream == Some(Stream::Stderr));
    if stream == 1 && session.has_terminal() {
        return Err(RpcError::invalid_param(
            "stream",
            "a terminal has one stream; only a run with `tty: false` has `stderr`",
        ));
    }
    let named = given.run.as_ref().map(|id| session.run_named(id)).transpose()?;
    let from = match &named {
        Some(run) => {
            session.taken(run).await;
            let start = run.row().start;
            [start.map_or_else(|| session.log_end(0), |start| start.0), 0]
        }
        None if given.last_lines.is_some() => [0, 0],
        None => session.default_cursors(call.reader()),
    };
    let start = given.cursor.map_or(Ok(from[stream]), |cursor| session.check_cursor("cursor", cursor, stream))?;
    if let Some((cursor, end)) = given.cursor.zip(given.end).filter(|(cursor, end)| end < cursor) {
        return Err(RpcError::invalid_param("end", format!("{} is before `cursor`, which is {}", end.0, cursor.0)));
    }
    let subject = Subject {
        range: Range {
            stream,
            start,
            end: given.end.map(|end| end.0),
            within_run: named.is_some(),
            last_lines: given.last_lines,
        },
        stderr: (given.stream.is_none() && given.cursor.is_none()).then_some(from[1]),
        moves_cursor: given.cursor.is_none() && named.is_none(),
        run: named.or_else(|| session.latest_run().filter(|run| run.is_running())),
    };
    subject.reply(&call, &session, &watch).await
}
