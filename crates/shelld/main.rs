//! The `shelld` program, which is the daemon. It also has these internal verbs, which are no part of the API:
//!
//! - `keep FOLDER` is the keeper that the daemon starts for each session. On Linux it starts `keep-each FOLDER` once,
//!   and each keeper is a copy of that.
//! - `ward FOLDER` is the warden of a workspace's cell, and `try-walls FOLDER` finds out whether one can be built.
//! - `inspect`, `verify-policy FILE` and `trust FOLDER PROFILE` read and edit the daemon's files for `shellctl`.
//!   `inspect-walls FOLDER` tells it whether the policy wants a workspace confined.

mod trust;
mod walls;

use std::ffi::OsString;
use std::process::ExitCode;

const USAGE: &str = "\
shelld owns real terminals for coding agents and editors. Use `shellctl` to talk to it.

Usage: shelld [--detached | --service]

  With no arguments it serves in the foreground, and logs to stderr as well as to its log file.

  --detached  Use stderr only to report a failed start
  --service   Like --detached, but exit with 0 after a failed start, so that a service manager does not repeat it
  --version   Print the version

Set SHELLD_HOME to keep configuration and state in another folder, and SHELLD_LOG=debug for a fuller log.";

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    match &args[..] {
        [] => shelld_daemon::main(false),
        [flag] if flag == "--detached" => shelld_daemon::main(true),
        [flag] if flag == "--service" => {
            let _ = shelld_daemon::main(true);
            ExitCode::SUCCESS
        }
        [flag] if flag == "--version" || flag == "-V" => report(Ok(format!("shelld {}", shelld_protocol::VERSION))),
        [flag] if flag == "--help" || flag == "-h" => report(Ok(USAGE.to_owned())),
        [verb, folder] if verb == "keep" => shelld_keeper::main(folder.as_ref()),
        #[cfg(target_os = "linux")]
        [verb, sessions] if verb == "keep-each" => shelld_keeper::template_main(sessions.as_ref()),
        [verb, folder] if verb == "ward" => shelld_cell::warden_main(folder.as_ref()),
        [verb, folder] if verb == "try-walls" => {
            report(shelld_cell::try_walls(folder.as_ref()).map(|()| String::new()))
        }
        [verb] if verb == "inspect" => report(inspect()),
        [verb, folder] if verb == "inspect-walls" => report(walls::inspect(folder.as_ref())),
        [verb, file] if verb == "verify-policy" => match shelld_daemon::verify_policy(file.as_ref()) {
            Ok(_) => ExitCode::SUCCESS,
            Err(problem) => report(Err(problem.to_string())),
        },
        [verb, folder, profile] if verb == "trust" => report(trust::run(folder.as_ref(), &profile.to_string_lossy())),
        _ => {
            eprintln!("shelld: unexpected arguments {args:?}\n\n{USAGE}");
            ExitCode::from(2)
        }
    }
}

fn inspect() -> Result<String, String> {
    let inspection = shelld_daemon::inspect().map_err(|error| error.to_string())?;
    serde_json::to_string(&inspection).map_err(|error| error.to_string())
}

/// A problem goes to stdout as a result does, because that is where every release of `shellctl` reads it.
fn report(outcome: Result<String, String>) -> ExitCode {
    match outcome {
        Ok(result) => {
            println!("{result}");
            ExitCode::SUCCESS
        }
        Err(problem) => {
            println!("{problem}");
            ExitCode::FAILURE
        }
    }
}
