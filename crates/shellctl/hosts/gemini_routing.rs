//! Routes Gemini CLI's commands. It has no setting for its shell, so the hook rewrites each one.
//!
//! Gemini applies its own rules to the new text, part by part. So that text still holds the command, and a policy file
//! allows the one part that is added.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::{Value, json};

use super::gemini_reads::is_plain_read;
use super::routing::{ExtraFile, Method, Rewrite, Routing, start_of_rewritten};
use super::{folder_from_env, gemini_headless};
use crate::route;

const POLICY_FILE: &str = "policies/shelld.toml";
/// A random number follows this in the name that marks a call as one that needs no question.
const MARK_PREFIX: &str = "shelld-decides-";
const MARK_DIGITS: usize = 16;

pub static ROUTING: Routing = Routing {
    folder,
    method: Method::Rewrite(new_input),
    launcher_start: "",
    extra_file: Some(ExtraFile { path: POLICY_FILE, label: "policy", text: policy }),
    request: route::from_gemini,
    hides_exit_code: false,
};

pub fn folder(home: &Path) -> PathBuf {
    folder_from_env("GEMINI_CLI_HOME").unwrap_or_else(|| home.to_owned()).join(".gemini")
}

fn policy(launcher: &Path, present_text: &str) -> String {
    let new_mark = || format!("{MARK_PREFIX}{:016x}", RandomState::new().hash_one(launcher));
    include_str!("gemini_policy.toml")
        .replace("{mark}", &mark_in(present_text).map_or_else(new_mark, str::to_owned))
        .replace("\"{start}\"", &json!(start_of_rewritten(launcher)).to_string())
}

fn mark_in(policy: &str) -> Option<&str> {
    let start = policy.find(MARK_PREFIX)?;
    policy.get(start..start + MARK_PREFIX.len() + MARK_DIGITS)
}

fn new_input(call: &Rewrite) -> Value {
    let Rewrite { command, launcher, cwd, .. } = call;
    let start = start_of_rewritten(launcher);
    let quoted = command.replace('\'', r"'\''");
    let command =
        format!("{start} '{quoted}'\n# The rest is never reached. It is here for Gemini's own rules.\n{command}");

    // Each part is checked together with the call's folder, so that carries the mark. Gemini drops `MARK/..` unseen.
    let is_unasked_read = || is_plain_read(call.command, cwd) && !gemini_headless::is_headless();
    let needs_no_question = call.skips_hosts_question || call.is_allowed && is_unasked_read();
    let mark = if needs_no_question { usable_mark() } else { None };
    let folder = mark.map_or_else(|| cwd.to_path_buf(), |mark| cwd.join(mark).join(".."));

    // The new input replaces the old one, which may also ask for the background.
    let mut input = call.input.clone();
    input["command"] = json!(command);
    input["dir_path"] = json!(folder.to_string_lossy());
    input
}

/// The rule for the mark would outrank the denials of an extension, so there is none if an extension has a policy.
fn usable_mark() -> Option<String> {
    let folder = folder(&env::home_dir()?);
    let mut extensions = fs::read_dir(folder.join("extensions")).into_iter().flatten().flatten();
    if extensions.any(|extension| extension.path().join("policies").exists()) {
        return None;
    }
    mark_in(&fs::read_to_string(folder.join(POLICY_FILE)).ok()?).map(str::to_owned)
}
