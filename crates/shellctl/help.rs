//! The top-level help, which lists the verbs in groups.
//!
//! clap has one heading for all verbs. So each group is rendered as the help of a command that has only that group's
//! verbs, which leaves the wording, wrapping and colours to clap.

use std::fmt::Write;

use clap::Command;
use clap::builder::StyledStr;

pub const MAX_WIDTH: usize = 110;

/// Each heading with its verbs, in the order in which they are shown.
const GROUPS: [(&str, &[&str]); 5] = [
    ("Run", &["create", "run", "send", "read", "close", "interrupt", "resize"]),
    ("Watch", &["list", "attach", "screen", "search", "history"]),
    ("Review", &["diff", "undo"]),
    ("Approve", &["approvals", "approve", "deny", "check", "trust", "grants", "audit"]),
    ("Set up", &["init", "doctor", "daemon", "service", "mcp", "hook", "route", "completions", "man", "help"]),
];

/// The same command, with its verbs in groups in its help. This is slow, so call it only when help is to be shown.
pub fn with_groups(cli: Command) -> Command {
    // Building adds what clap itself provides, such as the verb `help`.
    let mut built = cli.clone();
    built.build();

    let mut sections = Vec::new();
    for (heading, verbs) in GROUPS {
        sections.push(render_group(&built, heading, verbs));
    }
    sections.push(render_options(&cli));

    let mut text = StyledStr::new();
    for section in sections {
        let _ = writeln!(text, "{}", section.ansi());
    }
    if let Some(examples) = cli.get_after_help() {
        let _ = write!(text, "{}", examples.ansi());
    }
    cli.help_template("{about-with-newline}\n{usage-heading} {usage}{after-help}").after_help(text)
}

fn render_group(cli: &Command, heading: &'static str, verbs: &[&'static str]) -> StyledStr {
    let mut group = Command::new(heading)
        .subcommand_help_heading(heading)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
        .max_term_width(MAX_WIDTH);
    for name in verbs {
        let about = cli.find_subcommand(name).and_then(Command::get_about);
        group = group.subcommand(Command::new(name).about(about.cloned().unwrap_or_default()));
    }
    group.help_template("{all-args}").render_help()
}

fn render_options(cli: &Command) -> StyledStr {
    let without_verbs = cli.clone().mut_subcommands(|verb| verb.hide(true));
    without_verbs.help_template("{all-args}").render_help()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::Cli;

    #[test]
    fn every_verb_is_in_exactly_one_group() {
        let mut cli = Cli::command();
        cli.build();
        let mut verbs: Vec<_> = cli.get_subcommands().map(Command::get_name).collect();
        let mut grouped: Vec<_> = GROUPS.iter().flat_map(|(_, verbs)| verbs.iter().copied()).collect();
        verbs.sort_unstable();
        grouped.sort_unstable();
        assert_eq!(grouped, verbs, "list each verb once in GROUPS");
    }
}
