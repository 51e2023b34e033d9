//! Tells whether Gemini CLI runs with nobody to answer its questions.

use std::path::Path;
use std::process;

/// How far above the hook Gemini's process is looked for. A shell may stand between the two.
const MAX_ANCESTORS: usize = 3;

/// Under `gemini -p` nobody can answer. The payload does not tell of that flag, so the process is looked at.
pub fn is_headless() -> bool {
    let is_gemini = |word: &String| Path::new(word).file_stem().is_some_and(|name| name == "gemini");
    let is_prompt_flag = |word: &String| word == "-p" || word == "--prompt" || word.starts_with("--prompt=");
    let ancestors = shelld_os::ancestry(process::id()).unwrap_or_default();
    let mut command_lines = ancestors.into_iter().skip(1).take(MAX_ANCESTORS).filter_map(shelld_os::argv);
    command_lines.any(|words| words.iter().skip_while(|word| !is_gemini(word)).any(is_prompt_flag))
}
