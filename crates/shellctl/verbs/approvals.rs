//! `shellctl approvals`: the requests that wait for a person.

use std::collections::HashSet;

use shelld_client::{Client, Error};
use shelld_protocol::{ApprovalListParams, ApprovalRow, Change, Event, SubscribeParams, Timestamp, escape};

use crate::ask::{Desk, describe};
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::show::{self, Table, or_dash};
use crate::term;

/// List the requests that wait for a person, in every workspace unless --workspace is given
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl approvals
  shellctl approvals --watch           keep this open beside an agent
  shellctl approvals --watch --json    a line for each request that opens, changes or goes")]
pub struct Args {
    /// Show each request as it comes, and answer it with one key. Without a terminal, only print it
    #[arg(long)]
    watch: bool,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    if args.watch {
        return watch(context);
    }
    let open = context.agent()?.call_raw(&ApprovalListParams { workspace: context.given_workspace() })?;
    context.present(&open, |open| {
        let rows = open.approvals.iter().map(|row| {
            [
                row.approval.to_string(),
                or_dash(row.client.as_ref()),
                show::duration(row.expires_at.0.saturating_sub(Timestamp::now().0)),
                show::path(&row.workspace),
                describe::summary(row),
            ]
        });
        Table::new(["APPROVAL", "CLIENT", "EXPIRES", "WORKSPACE", "ACTION"], rows).print("no request is waiting")
    })
}

/// Goes on through a restart of the daemon, but does not undo a stop.
fn watch(context: &Context) -> Result<i32> {
    loop {
        let outcome = if term::has_keyboard() && !context.json {
            Desk::open(context, context.given_workspace()).and_then(|mut desk| desk.watch())
        } else {
            print_changes(context, &context.agent()?)
        };
        match outcome {
            Err(Failure::Client(Error::Disconnected)) => {
                drop(context.connector.clone().without_starting().reconnect()?)
            }
            outcome => return outcome.map(|()| 0),
        }
        if term::has_keyboard() {
            show::note("the daemon has restarted");
        }
    }
}

/// Nobody can answer here, so this is no person's connection and does not count as a person watching.
fn print_changes(context: &Context, client: &Client) -> Result<()> {
    let workspace = context.given_workspace();
    client.call(&SubscribeParams { workspace: workspace.clone() })?;
    let mut open = HashSet::new();
    loop {
        for row in client.call(&ApprovalListParams { workspace: workspace.clone() })?.approvals {
            if !open.insert(row.approval.clone()) {
                continue;
            }
            match context.json {
                true => show::line(serde_json::json!(Event::Approval(Change { row, gone: false })))?,
                false => print_row(&row)?,
            }
        }
        loop {
            let event = client.next_event()?;
            match event.value {
                Event::Approval(Change { row, gone }) => {
                    let is_news = if gone { open.remove(&row.approval) } else { open.insert(row.approval.clone()) };
                    if context.json {
                        show::line(event.json)?;
                    } else if is_news {
                        print_row(&row)?;
                    }
                }
                Event::Lagged => break,
                _ => {}
            }
        }
    }
}

fn print_row(row: &ApprovalRow) -> Result<()> {
    let (status, workspace) = (row.status.as_str(), show::path(&row.workspace));
    show::line(escape(&format!("{}  {status}  {workspace}  {}", row.approval, describe::summary(row))))
}
