//! Reads `policy.toml`, and says on which line a mistake is.

mod confine;
mod other_spelling;
mod readings;
mod rule;

use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

use shelld_protocol::{Decision, decode_text};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::matcher::RuleKind;
use super::{NamedFolder, Policy, PolicyError, WorkspaceEntry, expand_tilde};
use crate::Profile;
use crate::pasted::{explain_syntax_error, misleading_character};
use crate::profile::parse_choice;

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_QUOTED_CHARS: usize = 80;

type Item<'a> = Spanned<DeValue<'a>>;
type Result<T> = std::result::Result<T, PolicyError>;

/// One `[[rule]]` or `[[workspace]]`.
struct Section<'t> {
    table: &'t DeTable<'t>,
    span: Range<usize>,
}

/// Whose policy a file is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    User,
    Project,
}

struct Reader<'a> {
    source: &'a str,
    owner: Owner,
    file: &'a Path,
    home: &'a Path,
    /// Every rule's label has its line, and counting from the top for each would take quadratic time.
    line_starts: Vec<usize>,
}

pub(super) fn parse(bytes: &[u8], file: &Path, home: &Path, owner: Owner) -> Result<Policy> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(PolicyError::unreadable(file, "the file is over 1 MiB"));
    }
    let text = decode_text(bytes).map_err(|error| error_on_line(file, error.line, &error))?;
    let line_starts = text.match_indices('\n').map(|(offset, _)| offset + 1).collect();
    let reader = Reader { source: &text, owner, file, home, line_starts };
    if let Some((offset, problem)) = misleading_character(&text) {
        return Err(reader.error(offset..offset, problem));
    }
    let document = DeTable::parse(&text).map_err(|error| {
        let span = error.span().unwrap_or(0..0);
        reader.error(span.clone(), explain_syntax_error(&text, span.start, error.message()))
    })?;
    let top = document.get_ref();
    reader.check_keys(top, &["profile", "workspace", "rule", "confine"])?;

    let mut policy = Policy::default();
    if let Some(name) = top.get("profile") {
        policy.profile = Some(reader.profile(name)?);
    }
    for section in reader.sections(top, "workspace")? {
        policy.workspaces.push(reader.workspace(&section)?);
    }
    for section in reader.sections(top, "rule")? {
        policy.rules.extend(reader.rules(&section)?);
    }
    if let Some(table) = top.get("confine") {
        policy.confine = reader.confine(table)?;
    }
    Ok(policy)
}

fn error_on_line(file: &Path, line: usize, problem: impl Display) -> PolicyError {
    PolicyError(format!("{}, line {line}: {problem}", file.display()))
}

impl Reader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_starts.partition_point(|start| *start <= span.start)
    }

    fn error(&self, span: Range<usize>, problem: impl Display) -> PolicyError {
        error_on_line(self.file, self.line(span), problem)
    }

    fn check_keys(&self, table: &DeTable, known: &[&str]) -> Result<()> {
        let Some(key) = table.keys().find(|key| !known.contains(&key.get_ref().as_ref())) else { return Ok(()) };
        let choices: Vec<(&str, &str)> = known.iter().map(|name| (*name, *name)).collect();
        let problem = match parse_choice("key", key.get_ref(), &choices) {
            // The key is a known one in another letter case.
            Ok(name) => format!("unknown key `{}`; did you mean `{name}`?", key.get_ref()),
            Err(_) if key.get_ref() == "profile" => {
                "`profile` must stand above the first `[[rule]]` or `[confine]`".into()
            }
            Err(error) => error.to_string(),
        };
        Err(self.error(key.span(), explain_syntax_error(key.get_ref(), 0, &problem)))
    }

    fn sections<'t>(&self, top: &'t DeTable<'t>, key: &str) -> Result<Vec<Section<'t>>> {
        let mut sections = Vec::new();
        let Some(list) = top.get(key) else { return Ok(sections) };
        let wrong_form = |item: &Item| self.error(item.span(), format!("write each {key} under its own `[[{key}]]`"));
        let Some(items) = list.get_ref().as_array() else { return Err(wrong_form(list)) };
        for item in items.iter() {
            let Some(table) = item.get_ref().as_table() else { return Err(wrong_form(item)) };
            sections.push(Section { table, span: item.span() });
        }
        Ok(sections)
    }

    fn text<'t>(&self, item: &'t Item) -> Result<&'t str> {
        match item.get_ref().as_str() {
            Some(text) if !text.trim().is_empty() => Ok(text),
            _ => Err(self.error(item.span(), "this must be some text in quotes")),
        }
    }

    fn required<'t>(&self, section: &Section<'t>, key: &str) -> Result<&'t Item<'t>> {
        section.table.get(key).ok_or_else(|| self.error(section.span.clone(), format!("this entry needs a `{key}`")))
    }

    fn choice<T: Copy>(&self, what: &str, item: &Item, choices: &[(&str, T)]) -> Result<T> {
        parse_choice(what, &readings::clean(self.text(item)?), choices).map_err(|error| self.error(item.span(), error))
    }

    fn profile(&self, item: &Item) -> Result<Profile> {
        readings::clean(self.text(item)?).parse().map_err(|error| self.error(item.span(), error))
    }

    /// A value that may be given alone or as a list.
    fn one_or_more<'t>(&self, item: &'t Item<'t>) -> &'t [Item<'t>] {
        match item.get_ref().as_array() {
            Some(list) => list,
            None => std::slice::from_ref(item),
        }
    }

    /// Reads a pattern in each of the ways that it may be meant. Only the likeliest must be valid.
    fn each_reading<T>(
        &self,
        item: &Item,
        kind: RuleKind,
        decision: Decision,
        read: impl Fn(&str) -> std::result::Result<T, String>,
    ) -> Result<Vec<T>> {
        let on_line = |problem| self.error(item.span(), problem);
        let texts =
            readings::of_pattern(kind, decision, self.text(item)?, &self.source[item.span()]).map_err(on_line)?;
        let mut results = texts.iter().map(|text| read(text));
        // A regex such as `[–—]` is only valid as it is written.
        let likeliest = if kind == RuleKind::Regex { texts.last().map(|text| read(text)) } else { results.next() };
        let mut values = Vec::from_iter(likeliest.transpose().map_err(on_line)?);
        let other_count = texts.len() - 1;
        values.extend(results.take(other_count).flatten());
        Ok(values)
    }

    fn workspace_folder(&self, item: &Item) -> Result<NamedFolder> {
        let text = self.text(item)?;
        let path = expand_tilde(&readings::clean(text), self.home);
        if !path.is_absolute() {
            return Err(self.error(item.span(), "a workspace's path must be absolute, or start with `~`"));
        }
        let literal = [text, crate::trim_pasted(text)].map(|text| expand_tilde(text, self.home));
        let literals = literal.into_iter().filter(|literal| literal.is_absolute() && *literal != path).collect();
        Ok(NamedFolder { path, literals })
    }

    fn workspace(&self, section: &Section) -> Result<WorkspaceEntry> {
        self.check_keys(section.table, &["path", "profile"])?;
        let folder = self.workspace_folder(self.required(section, "path")?)?;
        let profile = self.profile(self.required(section, "profile")?)?;
        Ok(WorkspaceEntry { folder, profile })
    }
}
