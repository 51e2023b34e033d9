//! `shellctl doctor`: checks the set-up, and says how to mend what is wrong. It changes nothing.

mod files;
mod policy;
mod programs;

use serde::Serialize;
use shelld_daemon::Config;
use shelld_protocol::escape;

use crate::context::Context;
use crate::failure::Result;
use crate::show::{self, Style};

/// Check the daemon, versions, permissions, config, policy, service, shells and disk, and say how to mend each
///
/// Exits with 1 if something is broken. Warnings leave it at 0.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shellctl doctor
  shellctl doctor --json    for a bug report")]
pub struct Args {}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warn,
    Fail,
}

#[derive(Serialize)]
struct Finding {
    status: Status,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    #[serde(flatten)]
    finding: Finding,
}

impl Finding {
    fn ok(detail: impl ToString) -> Self {
        Self { status: Status::Ok, detail: detail.to_string(), remedy: None }
    }

    fn warn(detail: impl ToString, remedy: impl ToString) -> Self {
        Self { status: Status::Warn, detail: detail.to_string(), remedy: Some(remedy.to_string()) }
    }

    fn fail(detail: impl ToString, remedy: impl ToString) -> Self {
        Self { status: Status::Fail, ..Self::warn(detail, remedy) }
    }
}

pub fn run(context: &Context, _: Args) -> Result<i32> {
    let paths = context.connector.paths();
    let (daemon, running) = programs::daemon(context);
    let loaded = Config::load(&paths.config());
    let config = loaded.as_ref().cloned().unwrap_or_default();
    let checks = [
        ("daemon", daemon),
        ("versions", programs::versions(running.as_ref())),
        ("permissions", files::permissions(paths)),
        ("config", files::config(paths, loaded.err())),
        ("policy", policy::check(paths, context.workspace().ok())),
        ("service", programs::service(paths)),
        ("shells", programs::shells(&config)),
        ("disk", files::disk(paths, &config)),
    ]
    .map(|(name, finding)| Check { name, finding });
    let is_sound = checks.iter().all(|check| check.finding.status != Status::Fail);
    if context.json {
        show::line(serde_json::json!({ "ok": is_sound, "checks": checks }))?;
    } else {
        checks.iter().try_for_each(print)?;
    }
    Ok(i32::from(!is_sound))
}

fn print(Check { name, finding }: &Check) -> Result<()> {
    let mark = match finding.status {
        Status::Ok => Style::GOOD.on_stdout("ok  "),
        Status::Warn => Style::WARN.on_stdout("warn"),
        Status::Fail => Style::BAD.on_stdout("FAIL"),
    };
    show::line(show::wrap_on_stdout(&format!("{mark}  {name:13}{}", escape(&finding.detail)), 19))?;
    let print_remedy =
        |remedy: &String| show::line(format_args!("{:19}{}", "", Style::BOLD.on_stdout(&escape(remedy))));
    finding.remedy.iter().try_for_each(print_remedy)
}
