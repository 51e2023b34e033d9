//! Turns actions into parts, effects and a verdict. It runs nothing, and sees files only through [`FileSystem`].
//!
//! 1. `syntax` parses a command.
//! 2. `walk` follows it as the shell would, and finds the effects of each step with the programs of `table`.
//! 3. `decide` checks those against the built-in denials, the protected `paths`, the `rules` of `policy.toml`, the
//!    `grants` and the profile.
//!
//! Whatever cannot be followed is opaque, and asks unless walls hold it. What is beyond the `bounds` always asks.
//!
//! `walls` says what those walls are to be, and `needs` which commands cannot work inside them.

mod actions;
mod agent_key;
mod arg;
mod bounds;
mod context;
mod decide;
mod effect;
mod file_url;
mod folders;
mod fs;
mod grants;
mod http_method;
mod input;
mod interactive;
mod names;
mod needs;
mod pasted;
mod paths;
mod profile;
mod reader;
mod rules;
mod search;
mod step;
mod syntax;
mod system;
mod table;
mod url;
mod walk;
mod walls;
mod wildcard;
mod wipes;

use std::path::Path;

pub use agent_key::has_agent_key;
pub use context::{CUT_SEARCH_PATH_END, Context, Judgement, Placement};
use decide::Judge;
pub use decide::strictness;
use effect::Effect;
pub use fs::{DirEntry, EntryKind, FileSystem, FileVersion, RealFileSystem};
pub use grants::{GrantKind, fingerprint_in, with_fingerprint};
pub use input::{is_complete, is_short_answer};
pub use interactive::interactive_shell;
pub use names::is_env_file;
pub use pasted::{explain_syntax_error, misleading_character, plain_text, trim_pasted};
use paths::Paths;
pub use profile::{Profile, UnknownWord};
pub use reader::Reader;
pub use rules::{Policy, PolicyError};
use shelld_protocol::{Action, Decision};
pub use system::System;
pub use walls::{glob_covers, is_safe_outside, known_hosts, walls, wants_walls};

/// Gives the verdict on some actions. The strictest part decides.
pub fn judge(actions: &[Action], context: &Context) -> Judgement {
    let context = &Context { placement: actions::placement(actions, context), ..*context };
    let paths = Paths::new(context);
    let mut judge = Judge::new(context, &paths);
    for (index, action) in actions.iter().enumerate() {
        paths.forget_named_paths();
        let request = actions::request_pattern(action, context);
        let steps = actions::steps(action, context, &paths);
        if let Some(outside_judge) = judge.for_way_out(&steps) {
            return outside_judge.judge_outside(&request, &actions::outside_pattern(action, context, &paths), &steps);
        }
        judge.add_action(index, &request, &steps);
    }
    // Even a broken policy must not keep anyone from stopping a program.
    let only_stops = actions.iter().all(actions::only_stops);
    let policy_error = if only_stops { None } else { context.broken };
    judge.finish(policy_error)
}

/// Judges a line typed into a nested interactive shell, which may rewrite it before running it.
pub fn judge_typed(line: &str, shell: &str, context: &Context) -> Judgement {
    let paths = Paths::new(context);
    let steps = actions::typed_line_steps(line, shell, context, &paths);
    let mut judge = Judge::new(context, &paths);
    judge.add_action(0, line.trim_end_matches('\n'), &steps);
    judge.finish(context.broken)
}

/// Gives a test of whether a file's content may be shown unasked: reading it is allowed, and no wall hides it.
pub fn readable_files<'a>(context: &'a Context<'a>) -> impl Fn(&Path) -> bool + 'a {
    let paths = Paths::new(context);
    move |file| {
        paths.forget_named_paths();
        let action = Action::ReadFile { path: file.into() };
        let steps = actions::steps(&action, context, &paths);
        let is_hidden =
            |effect: &Effect| matches!(effect, Effect::File(file) if needs::is_hidden(file, context, &paths));
        if steps.iter().flat_map(|step| &step.effects).any(is_hidden) {
            return false;
        }
        let mut judge = Judge::new(context, &paths);
        judge.add_action(0, &actions::request_pattern(&action, context), &steps);
        judge.finish(context.broken).verdict.decision == Decision::Allow
    }
}
