//! Reading one client's lines, for as long as it is there.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use interprocess::local_socket::tokio::Stream;
use shelld_os::Duplex;
use tokio::io::BufReader;

use super::dispatch::Dispatcher;
use super::line_reader::{LineEnd, read_line, skip_line};
use super::message;
use crate::ops::Client;

/// No further request is read while this much is unsent.
const MAX_UNSENT_BYTES: usize = 8 << 20;
/// How often a client that has stopped sending is checked for having gone altogether.
const HALF_CLOSED_CHECK_INTERVAL: Duration = Duration::from_millis(250);
/// The line buffer shrinks back to this after a long line.
const KEPT_LINE_BYTES: usize = 16 << 10;

pub async fn serve(stream: Stream, pid: Option<u32>, dispatcher: &Dispatcher) -> io::Result<()> {
    let stream = Arc::new(Duplex::new(stream)?);
    let client = Client::new(stream.clone(), pid, message::event_notification);
    let until_done = async {
        if read_requests(&stream, &client, dispatcher).await.is_ok() {
            finish_sending(&client).await;
        }
    };
    tokio::select! {
        biased;
        () = until_done => {}
        () = client.outbox.wait_until_broken() => {}
    }
    client.disconnect();
    Ok(())
}

async fn read_requests(stream: &Duplex, client: &Arc<Client>, dispatcher: &Dispatcher) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let mut line = Vec::new();
    loop {
        line.clear();
        line.shrink_to(KEPT_LINE_BYTES);
        client.outbox.wait_until_below(MAX_UNSENT_BYTES).await;
        match read_line(&mut reader, &mut line).await? {
            LineEnd::Complete => dispatcher.handle_line(client, &line).await,
            LineEnd::Closed => return Ok(()),
            LineEnd::Refused(error) => {
                client.outbox.push_line(message::error_response(Some(&message::find_id(&line)), &error));
                // The rest of the line may never come, so its start is freed now.
                line = Vec::new();
                skip_line(&mut reader).await?;
            }
        }
        // A quick call never waits, so a client that sends many would otherwise keep the others out.
        tokio::task::yield_now().await;
    }
}

/// A client that has only stopped sending still gets its replies and events.
async fn finish_sending(client: &Client) {
    while !client.is_gone() {
        if !client.expects_more() {
            client.outbox.wait_until_empty().await;
            return;
        }
        let _ = tokio::time::timeout(HALF_CLOSED_CHECK_INTERVAL, client.call_ended.notified()).await;
    }
}
