//! Where each host keeps its settings, what it wants there, and what it cannot do.

use std::path::PathBuf;
use std::{env, fs};

use serde_json::json;

use super::{Entry, Program, SERVER};
use crate::failure::{Failure, Result};
use crate::hook::Agent;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Host {
    ClaudeCode,
    Codex,
    Continue,
    Gemini,
    Opencode,
}

/// What goes into a file: the hook, or the MCP server in some format.
#[derive(Clone, Copy)]
pub enum Part {
    Hook(Agent),
    /// Under this key.
    Json(&'static str),
    Toml,
    Yaml,
}

impl Host {
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Continue => "Continue",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
        }
    }

    pub fn hooked(self) -> Option<Agent> {
        match self {
            Self::ClaudeCode => Some(Agent::ClaudeCode),
            Self::Codex => Some(Agent::Codex),
            Self::Continue => Some(Agent::Continue),
            Self::Gemini => Some(Agent::Gemini),
            Self::Opencode => None,
        }
    }

    pub fn parts(self, is_removal: bool) -> Result<Vec<(PathBuf, Part)>> {
        let home = env::home_dir().filter(|home| home.is_absolute());
        let home = home.ok_or_else(|| Failure::other("no home folder is known; set HOME"))?;
        let moved = |variable| env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let folder = |variable, usual| moved(variable).unwrap_or_else(|| home.join(usual));
        let (hooks, server, part) = match self {
            Self::ClaudeCode => {
                let server = moved("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.clone()).join(".claude.json");
                (folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json"), server, Part::Json("mcpServers"))
            }
            Self::Codex => {
                let folder = folder("CODEX_HOME", ".codex");
                (folder.join("hooks.json"), folder.join("config.toml"), Part::Toml)
            }
            Self::Continue => {
                let folder = folder("CONTINUE_GLOBAL_DIR", ".continue");
                let server = folder.join("config.yaml");
                if !is_removal && !server.exists() && folder.join("config.json").exists() {
                    return Err(Failure::other(format!(
                        "nothing was changed: {} has only the older config.json, which a new config.yaml would \
                         switch off; convert it in Continue first",
                        folder.display()
                    )));
                }
                (folder.join("settings.json"), server, Part::Yaml)
            }
            Self::Gemini => {
                let settings = folder("GEMINI_CLI_HOME", "").join(".gemini").join("settings.json");
                (settings.clone(), settings, Part::Json("mcpServers"))
            }
            Self::Opencode => {
                let files = opencode_files(folder("XDG_CONFIG_HOME", ".config").join("opencode"), is_removal);
                return Ok(files.into_iter().map(|file| (file, Part::Json("mcp"))).collect());
            }
        };
        Ok(self.hooked().map(|agent| (hooks, Part::Hook(agent))).into_iter().chain([(server, part)]).collect())
    }

    pub fn entry(self, program: &Program) -> Entry {
        let start = [("command", json!(program.path)), ("args", json!(["mcp"]))];
        let (fields, environment) = match self {
            Self::ClaudeCode => ([&[("type", json!("stdio"))], &start[..]].concat(), "env"),
            Self::Codex | Self::Continue | Self::Gemini => (start.to_vec(), "env"),
            Self::Opencode => {
                (vec![("type", json!("local")), ("command", json!([program.path, "mcp"]))], "environment")
            }
        };
        Entry { fields, environment, home: program.home.clone() }
    }

    pub fn notes(self, enforce: bool) -> Vec<&'static str> {
        const WATCH: &str = "Answer its requests with `shellctl approvals --watch` in a terminal of your own.";
        let reach = match enforce {
            true => "The policy now decides about the agent's own tools too.",
            false => "The hook steps in for denials, your rules and protected files. With --enforce it decides all.",
        };
        match self {
            Self::ClaudeCode => vec![reach, "The hook does not see the tools of other MCP servers."],
            Self::Codex => vec![
                reach,
                "Codex skips a new or changed hook until you trust it: type /hooks there.",
                "A hook cannot make Codex ask or skip its own prompts, so a call that needs approval is denied until it has it.",
                WATCH,
            ],
            Self::Continue => vec![
                "The Continue CLI (1.5.47) loads hooks but never runs them, so only the terminal_* tools are judged.",
                "Continue cannot show a request for approval.",
                WATCH,
            ],
            Self::Gemini => vec![reach, "Gemini CLI may not show requests from the terminal_* tools.", WATCH],
            Self::Opencode => vec![
                "opencode has no hooks, so only the terminal_* tools are judged. To have it run every command through \
                 them, add \"permission\": {\"bash\": \"deny\"} to that file.",
                "opencode cannot show a request for approval.",
                WATCH,
            ],
        }
    }
}

/// opencode merges two files. The entry stays in the one that has it, and otherwise goes into the one that wins.
fn opencode_files(folder: PathBuf, is_removal: bool) -> Vec<PathBuf> {
    let [commented, plain] = ["opencode.jsonc", "opencode.json"].map(|name| folder.join(name));
    let mut files: Vec<_> = [&commented, &plain].into_iter().filter(|file| file.exists()).cloned().collect();
    if !is_removal {
        files.sort_by_key(|file| !fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("\"{SERVER}\""))));
        files.truncate(1);
    }
    if files.is_empty() { vec![plain] } else { files }
}
