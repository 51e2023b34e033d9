//! `shellctl diff`: what commands have changed, as git would show it.

use std::io::{self, IsTerminal};

use clap::ColorChoice;
use shelld_protocol::{ChangedFile, Diff, DiffParams, Omission, escape};
use unicode_width::UnicodeWidthStr;

use super::run_choice::RunChoice;
use crate::context::Context;
use crate::failure::Result;
use crate::run_lookup::RunLookup;
use crate::show::{self, Style};
use crate::{changes, flags};

/// The widest bar of `+` and `-` under `--stat`.
const MAX_BAR_WIDTH: u32 = 40;
/// So many of the files that a patch lacks are named.
const MAX_NOTES: usize = 20;

/// Show what a command changed in the workspace
///
/// Without a terminal it prints a patch that `git apply` accepts. Only a person at a terminal sees protected files.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl diff                        the latest command that changed something
  shellctl diff --since RUN --stat     the files that all commands from RUN on have changed
  shellctl diff RUN --path src")]
pub struct Args {
    #[command(flatten)]
    choice: RunChoice,
    /// List the files, with how many lines changed in each
    #[arg(long)]
    stat: bool,
    /// When to use colours
    #[arg(long, value_name = "WHEN", default_value = "auto", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    color: ColorChoice,
    /// Do not use the pager, which is $GIT_PAGER, $PAGER or less
    #[arg(long)]
    no_pager: bool,
    #[command(flatten)]
    mask: flags::Mask,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let params = DiffParams {
        context: None,
        workspace: context.workspace()?,
        run: args.choice.run(),
        since: args.choice.since(),
        paths: args.choice.paths(context)?,
        max_bytes: None,
        mask: args.mask.param(),
    };
    let client = context.connect_as_person_if_here()?;
    context.print_result(&client.call_raw(&params)?, |diff| {
        if diff.total == 0 && diff.repositories.is_none() {
            show::note(args.choice.explain_nothing());
            return Ok(());
        }
        let mut title = None;
        if io::stdout().is_terminal() {
            let row = RunLookup::of_only(&params.workspace, &diff.runs).and_then(|lookup| lookup.fetch(&client));
            title = Some(changes::name_runs(&diff.runs, row.as_ref()));
        }
        args.print(diff, title)?;
        if !args.stat {
            note_omissions(diff);
        }
        Ok(())
    })
}

impl Args {
    fn print(&self, diff: &Diff, title: Option<String>) -> Result<()> {
        let is_terminal = io::stdout().is_terminal();
        let has_color = self.color == ColorChoice::Always || (self.color == ColorChoice::Auto && is_terminal);
        if !self.stat && !is_terminal && !has_color {
            return show::bytes(diff.patch.as_bytes());
        }
        let paint = |style: Style, text: &str| if has_color { style.paint(text) } else { text.to_owned() };
        let mut text = title.map_or(String::new(), |title| paint(Style::WARN, &escape(&title)) + "\n");
        text += &if self.stat { format_stat(diff, &paint) } else { format_patch(&diff.patch, &paint) };
        if is_terminal && !self.no_pager { show::page(&text) } else { show::bytes(text.as_bytes()) }
    }
}

/// A file's text is a command's doing, so all but its tabs is escaped.
fn format_patch(patch: &str, paint: &impl Fn(Style, &str) -> String) -> String {
    let mut text = String::new();
    let mut is_in_header = false;
    for line in patch.split_terminator('\n') {
        is_in_header = line.starts_with("diff ") || (is_in_header && !line.starts_with("@@"));
        let style = match line.as_bytes().first() {
            _ if is_in_header => Style::BOLD,
            Some(b'@') => Style::INFO,
            Some(b'+') => Style::GOOD,
            Some(b'-') => Style::BAD,
            _ => Style::PLAIN,
        };
        let pieces: Vec<String> = line.split('\t').map(escape).collect();
        text += &paint(style, &pieces.join("\t"));
        text.push('\n');
    }
    text
}

fn format_stat(diff: &Diff, paint: &impl Fn(Style, &str) -> String) -> String {
    let counts = |file: &ChangedFile| (file.insertions.unwrap_or(0), file.deletions.unwrap_or(0));
    let names: Vec<String> = diff.files.iter().map(|file| escape(&changes::name(file))).collect();
    let name_width = names.iter().map(|name| name.width()).max().unwrap_or(0);
    let most_lines = diff.files.iter().map(counts).map(|(added, removed)| added + removed).max().unwrap_or(0);
    let count_width = most_lines.to_string().len();
    let bar = |sign: &str, lines: u32| {
        let width = (u64::from(lines) * u64::from(MAX_BAR_WIDTH)).div_ceil(most_lines.max(MAX_BAR_WIDTH).into());
        sign.repeat(width as usize)
    };

    let mut text = String::new();
    for (file, name) in diff.files.iter().zip(&names) {
        let (added, removed) = counts(file);
        let change = match changes::omission(file) {
            _ if added + removed > 0 => {
                let bars = paint(Style::GOOD, &bar("+", added)) + &paint(Style::BAD, &bar("-", removed));
                format!("{:count_width$} {bars}", added + removed)
            }
            Some(omission) => format!("{} ({omission})", file.change.as_str()),
            None => file.change.as_str().into(),
        };
        text += &format!(" {name}{} | {change}\n", " ".repeat(name_width - name.width()));
    }
    let added: u64 = diff.files.iter().map(|file| u64::from(counts(file).0)).sum();
    let removed: u64 = diff.files.iter().map(|file| u64::from(counts(file).1)).sum();
    text + &format!(" {} changed, +{added} -{removed}\n", changes::count(diff.total, diff.repositories.as_ref()))
}

/// Names what has changed and is not in the patch.
fn note_omissions(diff: &Diff) {
    let omitted: Vec<_> = diff.files.iter().filter_map(|file| Some((file, changes::name_if_omitted(file)?))).collect();
    for (file, name) in omitted.iter().take(MAX_NOTES) {
        let advice = if file.omitted == Some(Omission::TooLong) { "; choose less with --path" } else { "" };
        show::note(format_args!("not shown: {name}{advice}"));
    }
    let unnamed = omitted.len().saturating_sub(MAX_NOTES) + (diff.total - diff.files.len());
    if unnamed > 0 {
        show::note(format_args!("not shown: {unnamed} more; see --stat, or choose less with --path"));
    }
    for repository in diff.repositories.iter().flatten() {
        show::note(format_args!("not shown: git's own state in {repository}, such as HEAD, a branch or the index"));
    }
}
