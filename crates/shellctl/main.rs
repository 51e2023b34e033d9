//! The command line of shelld. Each verb is a file in `verbs/`, except those that serve agents.

mod ask;
mod between_calls;
mod blocked;
mod changes;
mod context;
mod daemon_process;
mod failure;
mod filters;
mod flags;
mod follow;
mod help;
mod hook;
mod hosts;
mod init;
mod mcp;
mod moment;
mod piped_stdin;
mod relay;
mod route;
mod run_lookup;
mod runtime;
mod shelld_program;
mod show;
mod term;
mod verbs;

use std::path::PathBuf;
use std::{env, process};

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

use crate::context::Context;
use crate::failure::{Result, exit};

/// Run commands in real terminals that outlive you, each judged before it runs
#[derive(Parser)]
#[command(
    name = "shellctl",
    version,
    max_term_width = help::MAX_WIDTH,
    after_help = "\
Examples:
  shellctl run 'cargo test 2>&1 | tail'             run one command
  shellctl create --name web                        start a shell that keeps its state
  shellctl run -s web --pattern ready 'npm start'   start a server and wait until it is up
  shellctl attach web                               watch it, and type into it
  shellctl diff                                     see what the latest command changed; `undo` takes it back
  shellctl approvals --watch                        answer what agents ask for
  shellctl init claude-code                         set an agent up to use shelld

Exit codes: the command's own, 124 still running, 125 wrong usage or another error, 126 denied or not approved."
)]
struct Cli {
    /// Print the daemon's result as it came
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// The workspace [default: the current folder]
    #[arg(short = 'w', long, global = true, value_name = "DIR", help_heading = "Global options")]
    workspace: Option<PathBuf>,
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    #[command(flatten)]
    General(Box<verbs::Verb>),
    Init(init::Args),
    Mcp(mcp::Args),
    Hook(hook::Args),
    Route(route::Args),
}

fn main() {
    if let Some(args) = hook::Args::parse_installed_command() {
        hook::run(args, None);
    }
    let cli = match route::Args::parse_installed_command() {
        Some(args) => Cli { json: false, workspace: None, verb: Verb::Route(args) },
        None => Cli::try_parse().unwrap_or_else(|error| exit_with_usage(error)),
    };
    let json = cli.json;
    let outcome = run(cli);
    term::restore();
    process::exit(outcome.unwrap_or_else(|failure| failure.report(json)))
}

fn run(Cli { json, workspace, verb }: Cli) -> Result<i32> {
    match verb {
        Verb::General(verb) => verb.run(&Context::new(json, workspace)?),
        Verb::Init(args) => init::run(&Context::new(json, workspace)?, args),
        Verb::Mcp(args) => mcp::run(&Context::new(json, workspace)?, args),
        Verb::Hook(args) => hook::run(args, workspace),
        Verb::Route(args) => route::run(Context::new(json, workspace)?, args),
    }
}

/// Prints the help, the version or the mistake that clap has found in the arguments.
fn exit_with_usage(mut error: clap::Error) -> ! {
    // Grouping the verbs takes time, so the arguments are parsed again with it only once help is known to be wanted.
    if matches!(error.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand)
        && let Err(grouped_help) = help::with_groups(Cli::command()).try_get_matches()
    {
        error = grouped_help;
    }
    let _ = error.print();
    if !error.use_stderr() {
        process::exit(0);
    }
    // A hook with a typo in its command line must not let calls through.
    let is_hook = env::args_os().nth(1).is_some_and(|verb| verb == "hook");
    process::exit(if is_hook { hook::EXIT_BLOCK } else { exit::FAILED })
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn every_verb_is_well_formed_and_has_examples() {
        let cli = super::Cli::command();
        for verb in cli.get_subcommands() {
            let help = verb.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(help.contains(&format!("shellctl {}", verb.get_name())), "{} has no example", verb.get_name());
        }
        cli.debug_assert();
    }
}
