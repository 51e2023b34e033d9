//! `search`.

use shelld_protocol::{SearchParams, limits};

use super::{Call, Outcome, params};

const DEFAULT_MATCHES: usize = 50;

pub async fn search(call: Call, given: SearchParams) -> Outcome<SearchParams> {
    let pattern = params::pattern(&given.pattern)?;
    let max_matches = params::within(
        "max_matches",
        given.max_matches.unwrap_or(DEFAULT_MATCHES).min(limits::ROWS),
        1..=limits::ROWS,
    )?;
    let session = call.session(&given.workspace, &given.session)?;
    let start = session.check_cursor("cursor", given.cursor.unwrap_or_default(), 0)?;
    // A whole log takes a while, which must not hold up the connection's other calls.
    tokio::task::yield_now().await;
    session.search(start, &pattern, given.context.unwrap_or(0), max_matches)
}
