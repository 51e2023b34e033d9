//! `shellctl man`: writes the manual pages, which are made from the help.

use std::path::PathBuf;
use std::{fs, io};

use clap::{Command, CommandFactory};
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use crate::context::Context;
use crate::failure::{Failure, Result};
use crate::show;

const DAEMON_PAGE: &str = include_str!("../../../packaging/shelld.1");

/// Write the manual pages of shelld, shellctl and each verb into a folder
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl man ~/.local/share/man/man1    then `man shellctl-run`")]
pub struct Args {
    /// The folder, which is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(context: &Context, Args { folder }: Args) -> Result<i32> {
    let failed = |error: io::Error| Failure::other(format!("cannot write to {}: {error}", folder.display()));
    let mut cli = crate::Cli::command().disable_help_subcommand(true);
    cli.build();
    let mut pages = vec![("shelld.1".to_owned(), DAEMON_PAGE.into())];
    render(&cli, &mut pages).map_err(failed)?;
    fs::create_dir_all(&folder).map_err(failed)?;
    pages.iter().try_for_each(|(name, page)| fs::write(folder.join(name), page)).map_err(failed)?;
    if context.json {
        show::line(serde_json::json!({ "pages": pages.iter().map(|(name, _)| name).collect::<Vec<_>>() }))?;
    }
    Ok(0)
}

fn render(command: &Command, pages: &mut Vec<(String, Vec<u8>)>) -> io::Result<()> {
    let source = format!("shelld {}", shelld_protocol::VERSION);
    let man = Man::new(command.clone().after_help(None::<&str>)).source(source);
    let mut page = Vec::new();
    man.render(&mut page)?;
    let mut closing = Roff::new();
    if let Some(help) = command.get_after_help().map(ToString::to_string) {
        // Left to clap_mangen, the examples would be filled into one paragraph.
        let (examples, notes) = help.split_once("\n\n").unwrap_or((&help, ""));
        closing.control("SH", ["EXAMPLES"]).control("nf", []);
        for line in examples.lines().skip(1) {
            closing.text([roman(line.trim_start())]);
        }
        closing.control("fi", []).control("PP", []).text([roman(notes)]);
    }
    closing.control("SH", ["SEE ALSO"]).text([roman("shellctl(1), shelld(1)")]);
    closing.to_writer(&mut page)?;
    pages.push((man.get_filename(), page));
    command.get_subcommands().filter(|verb| !verb.is_hide_set()).try_for_each(|verb| render(verb, pages))
}
