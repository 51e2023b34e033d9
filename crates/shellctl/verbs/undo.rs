//! `shellctl undo`: takes back what commands have changed.

use shelld_client::Error;
use shelld_protocol::{ChangeKind, ErrorKind, RunKind, RunRow, UndoParams, Undone, escape};

use super::run_choice::RunChoice;
use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::run_lookup::RunLookup;
use crate::show::{self, Style};
use crate::{ask, changes, flags};

/// So many files are listed. `--json` has more.
const MAX_LISTED_FILES: usize = 200;

/// Take back what a command changed in the workspace
///
/// Later edits are kept. If one clashes, nothing is written. An undo is a run of its own, so a second
/// `shellctl undo` takes back the first; to go further back, name a run or use --since.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl undo                        the latest command that changed something
  shellctl undo --since RUN --dry-run  see what going back to before RUN would do
  shellctl undo RUN --path notes.md    bring back one file")]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    /// Say what would be done, and write nothing
    #[arg(short = 'n', long)]
    dry_run: bool,
    #[command(flatten)]
    approval: flags::Approval,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let params = UndoParams {
        workspace: context.workspace()?,
        run: args.choice.run(),
        since: args.choice.since(),
        paths: args.choice.paths(context)?,
        dry_run: args.dry_run.then_some(true),
        approval_wait_ms: Some(args.approval.wait_ms()),
        reason: args.approval.reason.clone(),
        read_only: args.approval.read_only(),
    };
    let client = context.connect_as_person_if_here()?;
    let answer = ask::call_with_approval(context, &client, &params, &args.approval).map_err(with_flag_names)?;
    context.print_result(&answer, |undone| {
        if undone.total > 0 || undone.repositories.is_some() {
            let row = RunLookup::of_only(&params.workspace, &undone.runs).and_then(|lookup| lookup.fetch(&client));
            print(undone, row.as_ref())?;
        } else if undone.runs.is_empty() || params.paths.is_some() {
            show::note(format_args!("nothing to undo: {}", args.choice.explain_nothing()));
        } else if undone.skipped.is_none() {
            show::note("nothing to undo: the files are as they were before");
        }
        for file in undone.skipped.iter().flatten() {
            show::note(changes::why_skipped(file));
        }
        Ok(())
    })
}

fn print(undone: &Undone, row: Option<&RunRow>) -> Result<()> {
    for file in undone.files.iter().take(MAX_LISTED_FILES) {
        let style = match file.change {
            ChangeKind::Added => Style::GOOD,
            ChangeKind::Deleted => Style::BAD,
            _ => Style::WARN,
        };
        let verb = style.on_stdout(&format!("{:8}", changes::undo_verb(file, undone)));
        show::line(format_args!("{verb}  {}", escape(&changes::name(file))))?;
    }
    if undone.total > MAX_LISTED_FILES {
        show::line(format_args!("and {} more", undone.total - MAX_LISTED_FILES))?;
    }
    let count = changes::count(undone.total, undone.repositories.as_ref());
    let runs = escape(&changes::name_runs(&undone.runs, row));
    let Some(run) = &undone.run else { return show::line(format_args!("Undoing {runs} would change {count}.")) };
    show::line(format_args!("Undid {runs}, which changed {count}. To take this back: shellctl undo {run}"))?;
    if row.is_some_and(|row| row.run_kind == Some(RunKind::Undo)) {
        show::note("that run was an undo itself; to go further back, name a run from `shellctl history`");
    }
    Ok(())
}

/// The daemon's advice names its params, for which this verb has flags.
fn with_flag_names(failure: Failure) -> Failure {
    match failure {
        Failure::Client(Error::Rpc(mut error)) if error.kind() == ErrorKind::Conflict => {
            error.message = error.message.replace("`since`", "--since").replace("`paths`", "--path");
            Failure::Client(Error::Rpc(error))
        }
        other => other,
    }
}
