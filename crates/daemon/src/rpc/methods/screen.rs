//! `screen` and `resize`.

use shelld_protocol::{Cursor, Empty, ResizeParams, Screen, ScreenFormat, ScreenParams};

use super::{Call, Outcome, params};

pub async fn screen(call: Call, given: ScreenParams) -> Outcome<ScreenParams> {
    let session = call.session(&given.workspace, &given.session)?;
    session.refresh().await;
    let (snapshot, (cols, rows)) = session.screen()?;
    Ok(Screen {
        text: if given.format == Some(ScreenFormat::Ansi) { snapshot.ansi } else { snapshot.text },
        cursor_row: snapshot.cursor_row,
        cursor_col: snapshot.cursor_col,
        alternate: snapshot.alternate,
        cursor: Cursor(snapshot.cursor),
        cols,
        rows,
    })
}

pub async fn resize(call: Call, given: ResizeParams) -> Outcome<ResizeParams> {
    let (cols, rows) = (params::check_side("cols", given.cols)?, params::check_side("rows", given.rows)?);
    call.session(&given.workspace, &given.session)?.resize(cols, rows).await.map(|()| Empty {})
}
