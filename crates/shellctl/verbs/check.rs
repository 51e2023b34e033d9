//! `shellctl check`: explains the verdict on a command.

use std::path::PathBuf;

use shelld_protocol::{Action, CheckParams, Decision, Verdict, escape, shorten};

use crate::ask::describe;
use crate::context::{Context, absolute};
use crate::failure::Result;
use crate::flags;
use crate::show::{self, Style};

/// The characters of a part that are printed.
const PART_CHARS: usize = 200;

/// Explain, part by part, how a command would be judged. Nothing runs
///
/// Exits with 0 for allow, 1 for ask and 2 for deny.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl check 'git status && git push'
  shellctl check --read-only make test")]
pub struct Args {
    /// The folder that it would run in [default: the current folder, or the one given as --workspace]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// The shell that would read it [default: bash]
    #[arg(long)]
    shell: Option<String>,
    /// Judge it under the read-only profile
    #[arg(long)]
    read_only: bool,
    /// A script, or a program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<String>,
}

pub fn run(context: &Context, args: Args) -> Result<i32> {
    let command = flags::script(&args.command, args.shell.as_deref());
    let cwd = args.cwd.as_deref().map(absolute).transpose()?;
    let params = CheckParams {
        workspace: context.workspace()?,
        action: Some(Action::Command { command, cwd, shell: args.shell, env: None }),
        read_only: args.read_only.then_some(true),
        ..Default::default()
    };
    let verdict = context.agent()?.call_raw(&params)?;
    context.present(&verdict, explain)?;
    Ok(match verdict.value.decision {
        Decision::Allow => 0,
        Decision::Ask => 1,
        Decision::Deny => 2,
    })
}

fn explain(verdict: &Verdict) -> Result<()> {
    let word = |decision: Decision| Style::of(decision).on_stdout(decision.as_str());
    let say = |text: String, indent| show::line(show::wrap_on_stdout(&text, indent));
    say(format!("{}: {}", word(verdict.decision), escape(&verdict.reason)), 2)?;
    for part in &verdict.parts {
        let text = Style::BOLD.on_stdout(&escape(&shorten(&part.text, PART_CHARS)));
        let gap = " ".repeat(7 - part.decision.as_str().len());
        show::line(format_args!("\n  {}{gap}{text}", word(part.decision)))?;
        let reason = describe::predicate(part).unwrap_or(&part.reason);
        say(format!("         {} (by {})", escape(reason), part.by.as_str()), 9)?;
        for effect in part.effects.iter().filter(|effect| !part.reason.contains(*effect)) {
            show::line(format_args!("         {}", Style::DIM.on_stdout(&escape(effect))))?;
        }
    }
    Ok(())
}
