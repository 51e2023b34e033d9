//! The hosts' own tools, and the actions that a call of each amounts to.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use shelld_protocol::{Action, limits, shorten};

use super::Agent::{self, ClaudeCode, Codex, Continue, Gemini};
use super::patch;
use crate::mcp::file_uri;

type Input = Map<String, Value>;
type Result<T> = std::result::Result<T, String>;

const PATH_FIELDS: &[&str] = &["file_path", "filepath", "notebook_path", "absolute_path"];
const CONTENT_FIELDS: &[&str] = &["content", "contents", "new_string", "changes", "new_source"];

#[derive(Clone, Copy)]
pub enum Tool {
    /// For this shell, or else bash.
    Command(Option<&'static str>),
    Write,
    Patch,
    Read,
    /// Reads what these fields name, if anything.
    MayRead(&'static [&'static str]),
    Fetch,
    /// Fetches the URLs in a prompt.
    FetchAll,
    Search,
}

const TOOLS: &[(&str, Tool, &[Agent])] = &[
    ("Bash", Tool::Command(None), &[ClaudeCode, Codex, Continue]),
    ("PowerShell", Tool::Command(Some("pwsh")), &[ClaudeCode]),
    ("run_terminal_command", Tool::Command(None), &[Continue]),
    ("run_shell_command", Tool::Command(if cfg!(windows) { Some("pwsh") } else { None }), &[Gemini]),
    ("Write", Tool::Write, &[ClaudeCode, Continue]),
    ("Edit", Tool::Write, &[ClaudeCode, Continue]),
    ("MultiEdit", Tool::Write, &[ClaudeCode, Continue]),
    ("NotebookEdit", Tool::Write, &[ClaudeCode]),
    ("create_new_file", Tool::Write, &[Continue]),
    ("edit_existing_file", Tool::Write, &[Continue]),
    ("single_find_and_replace", Tool::Write, &[Continue]),
    ("multi_edit", Tool::Write, &[Continue]),
    ("write_file", Tool::Write, &[Gemini]),
    ("replace", Tool::Write, &[Gemini]),
    ("apply_patch", Tool::Patch, &[Codex]),
    ("Read", Tool::Read, &[ClaudeCode, Continue]),
    ("read_file", Tool::Read, &[Continue, Gemini]),
    ("read_file_range", Tool::Read, &[Continue]),
    ("read_currently_open_file", Tool::MayRead(PATH_FIELDS), &[Continue]),
    ("read_many_files", Tool::MayRead(&["include", "paths"]), &[Gemini]),
    ("Grep", Tool::MayRead(&["path"]), &[ClaudeCode]),
    ("WebFetch", Tool::Fetch, &[ClaudeCode]),
    ("Fetch", Tool::Fetch, &[Continue]),
    ("fetch_url_content", Tool::Fetch, &[Continue]),
    ("web_fetch", Tool::FetchAll, &[Gemini]),
    ("WebSearch", Tool::Search, &[ClaudeCode]),
    ("search_web", Tool::Search, &[Continue]),
    ("google_web_search", Tool::Search, &[Gemini]),
];

/// Any host's tool, since hosts borrow each other's names.
pub fn named(name: &str) -> Option<Tool> {
    TOOLS.iter().find(|(known, ..)| *known == name).map(|(_, tool, _)| *tool)
}

/// A regex for the tools of `agent` that the hook judges.
pub fn matcher(agent: Agent) -> String {
    let names: Vec<_> = TOOLS.iter().filter(|(.., agents)| agents.contains(&agent)).map(|(name, ..)| *name).collect();
    format!("^({})$", names.join("|"))
}

impl Tool {
    pub fn actions(self, input: &Input, cwd: &Path) -> Result<Vec<Action>> {
        let reads = |paths: Vec<&str>| paths.iter().map(|path| Action::ReadFile { path: locate(path, cwd) }).collect();
        Ok(match self {
            Self::Command(shell) => {
                let folder = texts(input, &["dir_path", "workdir"])?.first().map(|folder| locate(folder, cwd));
                let (command, cwd) = (text(input, "command")?.into(), folder.or_else(|| Some(cwd.into())));
                vec![Action::Command { command, cwd, shell: shell.map(Into::into), env: None }]
            }
            Self::Write => writes(input, cwd)?,
            Self::Patch => {
                let changes = patch::changes(text(input, "command")?)?.into_iter();
                changes.map(|change| write(cwd.join(change.path), Some(&change.added), change.is_delete)).collect()
            }
            Self::Read => reads(some_paths(texts(input, PATH_FIELDS)?)?),
            Self::MayRead(fields) => reads(texts(input, fields)?),
            Self::Fetch => vec![fetch(text(input, "url")?)?],
            Self::FetchAll => {
                let texts = texts(input, &["url", "prompt"])?;
                let urls: Vec<_> = texts.iter().flat_map(|text| urls_in(text)).map(fetch).collect::<Result<_>>()?;
                Some(urls).filter(|urls| !urls.is_empty()).ok_or("it names no URL")?
            }
            Self::Search => vec![Action::SearchWeb { query: text(input, "query")?.into() }],
        })
    }
}

/// One for each edit. Where both an edit and the call name a file, hosts differ on which counts, so both are judged.
fn writes(input: &Input, cwd: &Path) -> Result<Vec<Action>> {
    let edits = match input.get("edits") {
        Some(Value::Array(edits)) if !edits.is_empty() => edits.iter().map(Value::as_object).collect(),
        None | Some(Value::Null | Value::Array(_)) => Some(vec![input]),
        Some(_) => None,
    };
    let (shared, mut actions) = (texts(input, PATH_FIELDS)?, Vec::new());
    for edit in edits.ok_or("`edits` must be a list of objects")? {
        let mut paths = [texts(edit, PATH_FIELDS)?, shared.clone()].concat();
        paths.sort_unstable();
        paths.dedup();
        let content = CONTENT_FIELDS.iter().find_map(|field| edit.get(*field)?.as_str());
        actions.extend(some_paths(paths)?.iter().map(|path| write(locate(path, cwd), content, false)));
    }
    Ok(actions)
}

fn write(path: PathBuf, content: Option<&str>, is_delete: bool) -> Action {
    let preview = content.filter(|_| !is_delete).map(|content| shorten(content, limits::PREVIEW_CHARS));
    Action::WriteFile { path, preview, is_delete: is_delete.then_some(true) }
}

fn fetch(url: &str) -> Result<Action> {
    if let Some(path) = file_uri::path(url) {
        return Ok(Action::ReadFile { path });
    }
    let is_scheme =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    let is_host = |host: &str| !host.is_empty() && !host.contains(char::is_whitespace);
    match url.trim().split_once("://") {
        Some((scheme, rest)) if is_scheme(scheme) && rest.split(['/', '?', '#']).next().is_some_and(is_host) => {
            Ok(Action::Fetch { url: url.trim().into() })
        }
        _ => Err(format!("{:?} is not a URL", shorten(url, 80))),
    }
}

fn urls_in(prose: &str) -> impl Iterator<Item = &str> {
    prose.split_whitespace().filter_map(|word| {
        let before = word[..word.find("://")?].trim_end_matches(|c: char| c.is_ascii_alphabetic());
        Some(word[before.len()..].trim_end_matches(['.', ',', ';', ')', '>', '"', '\'']))
    })
}

/// The file that a host takes `path` to mean.
fn locate(path: &str, cwd: &Path) -> PathBuf {
    let in_home = || Some(env::home_dir()?.join(Path::new(path).strip_prefix("~").ok()?));
    file_uri::path(path).or_else(in_home).unwrap_or_else(|| cwd.join(path))
}

fn some_paths(paths: Vec<&str>) -> Result<Vec<&str>> {
    if paths.is_empty() { Err("it has no `file_path` or `filepath`".into()) } else { Ok(paths) }
}

fn text<'a>(input: &'a Input, field: &str) -> Result<&'a str> {
    as_text(input.get(field).ok_or_else(|| format!("it has no `{field}`"))?, field)
}

/// The texts, alone or in lists, that these optional fields hold.
fn texts<'a>(input: &'a Input, fields: &[&str]) -> Result<Vec<&'a str>> {
    let mut found = Vec::new();
    for (field, value) in fields.iter().filter_map(|field| Some((field, input.get(*field)?))) {
        let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for value in values.iter().filter(|value| !value.is_null() && *value != "") {
            found.push(as_text(value, field)?);
        }
    }
    Ok(found)
}

fn as_text<'a>(value: &'a Value, field: &str) -> Result<&'a str> {
    value.as_str().filter(|text| !text.contains('\0')).ok_or_else(|| format!("`{field}` must be text without NUL"))
}
