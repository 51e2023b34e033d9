//! The daemon, the keeper that it starts for each session, and the check of a policy for `shellctl doctor`.

use std::ffi::OsString;
use std::process::ExitCode;

const USAGE: &str = "\
shelld owns real terminals for coding agents and editors. Use `shellctl` to talk to it.

Usage: shelld [--detached]

  With no arguments it serves in the foreground, and logs to stderr as well as to its log file.

  --detached  Use stderr only to report a failed start
  --version   Print the version

Set SHELLD_HOME to keep configuration and state in another folder, and SHELLD_LOG=debug for a fuller log.";

fn main() -> ExitCode {
    let args: Vec<OsString> = std::env::args_os().skip(1).collect();
    match &args[..] {
        [] => return shelld_daemon::main(false),
        [flag] if flag == "--detached" => return shelld_daemon::main(true),
        [verb, folder] if verb == "keep" => return shelld_keeper::main(folder.as_ref()),
        [verb, file] if verb == "verify-policy" => {
            if let Err(problem) = shelld_daemon::verify_policy(file.as_ref()) {
                println!("{problem}");
                return ExitCode::FAILURE;
            }
        }
        [flag] if flag == "--version" || flag == "-V" => println!("shelld {}", shelld_protocol::VERSION),
        [flag] if flag == "--help" || flag == "-h" => println!("{USAGE}"),
        _ => {
            eprintln!("shelld: unexpected arguments {args:?}\n\n{USAGE}");
            return ExitCode::from(2);
        }
    }
    ExitCode::SUCCESS
}
