//! `shellctl mcp`, `hook` and `init`. The official MCP clients and the real agents drive them in `tests/hosts`.

mod codex;
mod doctor;
mod gemini_headless;
pub mod hook;
mod hook_hosts;
pub mod host;
mod init;
mod init_formats;
mod init_upgrade;
mod mcp;
mod mcp_approval;
mod mcp_walls;
mod route;
mod route_set_up;
mod stopped_daemon;

use crate::support::*;

/// Allows all but `touch`, which is denied, and `mkdir`, which needs approval.
fn policy_with_rules() -> String {
    format!("{OPEN}{}{}", rule("deny", "command", "touch"), rule("ask", "command", "mkdir"))
}

/// The path of a bash whose process has this name, to stand in for a host.
fn shell_named(daemon: &TestDaemon, name: &str) -> String {
    let link = daemon.root.join(name);
    if !link.exists() {
        std::os::unix::fs::symlink("/bin/bash", &link).unwrap();
    }
    link.display().to_string()
}
