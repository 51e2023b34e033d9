//! Judges a command that the host will go on to run in shelld, and hands it over to `route`.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;
use shelld_client::Client;
use shelld_protocol::{Action, CheckParams, Decision, HostApproval};

use super::{Answer, Error, call, guard_answer};
use crate::hosts::routing::{Method, Rewrite, Routing, start_of_rewritten};
use crate::hosts::{Hook, HookMode, Host, Tool};
use crate::route::handover::{Handover, Key};

/// A tool call whose command is sure to reach the launcher.
pub struct RoutedCall<'a> {
    host: &'static Host,
    routing: &'static Routing,
    launcher: PathBuf,
    input: &'a Value,
    action: &'a Action,
    command: &'a str,
    cwd: &'a Path,
    /// The host's other tools may start commands in another way, so only the shell tool may count on the walls.
    is_of_shell_tool: bool,
}

impl<'a> RoutedCall<'a> {
    pub fn find(host: &'static Host, tool: Tool, input: &'a Value, actions: &'a [Action]) -> Option<Self> {
        let routing = host.routing?;
        let [action @ Action::Command { command, cwd: Some(cwd), .. }] = actions else { return None };
        let launcher = routing.usual_launcher(&env::home_dir()?);
        let is_chosen = match routing.method {
            Method::Prefix(variable) => env::var_os(variable).is_some_and(|prefix| prefix == launcher),
            // In its sandbox, the host can reach neither the launcher nor the daemon.
            Method::Rewrite(_) => env::var_os("SANDBOX").is_none(),
            Method::Shell(_) => false,
        };
        let is_routed = is_chosen && tool != Tool::PowerShell && shelld_os::is_executable(&launcher);
        is_routed.then_some(Self {
            host,
            routing,
            launcher,
            input,
            action,
            command,
            cwd,
            is_of_shell_tool: tool == Tool::Command,
        })
    }

    /// Whether the call, which is over, has run in shelld. Its row in the history then tells how it went.
    pub fn has_run_in_shelld(&self) -> bool {
        match self.routing.method {
            Method::Rewrite(_) => self.command.starts_with(&start_of_rewritten(&self.launcher)),
            Method::Prefix(_) | Method::Shell(_) => self.is_of_shell_tool,
        }
    }

    pub fn judge(&self, client: &Client, hook: &Hook, mode: HookMode, workspace: &Path) -> Result<Answer, Error> {
        let check = CheckParams {
            workspace: workspace.into(),
            action: Some(self.action.clone()),
            record: Some(true),
            confined: Some(self.is_of_shell_tool),
            ..Default::default()
        };
        let verdict = call(client, &check)?;
        let (is_allowed, is_outside, needs_walls) =
            (verdict.decision == Decision::Allow, verdict.outside, verdict.confined);
        // Behind walls the policy's own questions are the only ones that are needed.
        let policy_decides = mode == HookMode::Enforce || needs_walls;
        let mut answer =
            if policy_decides { Answer::new(verdict.decision, verdict.reason) } else { guard_answer(verdict) };

        let approval = match answer.decision {
            Some(Decision::Deny) => return Ok(answer),
            Some(Decision::Allow) => None,
            // The host cannot ask, so shelld does when the command reaches it.
            Some(Decision::Ask) if (hook.hangs_on_ask)() => {
                answer = Answer::default();
                None
            }
            Some(Decision::Ask) if is_outside => Some(HostApproval::PersonOutside),
            Some(Decision::Ask) => Some(HostApproval::Person),
            None => Some(HostApproval::Permitted),
        };
        let key = Key { host: self.host.name, cwd: self.cwd, command: self.command };
        let handover = Handover { workspace: workspace.into(), approval, needs_walls };
        let written = handover.write(client.connector().paths(), &key);
        written.map_err(|error| Error::Other(format!("cannot write to shelld's state folder: {error}")))?;

        if let Method::Rewrite(new_input) = self.routing.method {
            let Self { launcher, input, command, cwd, .. } = self;
            let rewrite = Rewrite { launcher, input, command, cwd, is_allowed, skips_hosts_question: policy_decides };
            answer.new_input = Some(new_input(&rewrite));
        }
        Ok(answer)
    }
}
