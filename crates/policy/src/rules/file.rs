//! Reads `policy.toml`, and says on which line a mistake is.

use std::fmt::Display;
use std::ops::Range;
use std::path::{Path, PathBuf};

use shelld_protocol::{Action, Decision, shorten};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Matcher, Policy, PolicyError, Rule};
use crate::fs::NoFiles;
use crate::places::Places;
use crate::profile::choose;
use crate::{Context, Profile, actions};

const MAX_FILE_BYTES: usize = 1 << 20;
const KINDS: [&str; 5] = ["command", "regex", "path", "url", "input_to"];
const DECISIONS: [(&str, Decision); 3] = [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)];

type Item<'a> = Spanned<DeValue<'a>>;
type Read<T> = Result<T, PolicyError>;

struct Reader<'a> {
    file: &'a Path,
    home: &'a Path,
    line_starts: Vec<usize>,
}

pub(super) fn parse(bytes: &[u8], file: &Path, home: &Path) -> Read<Policy> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(PolicyError::unreadable(file, "the file is over 1 MiB"));
    }
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let line_starts = bytes.iter().enumerate().filter(|(_, byte)| **byte == b'\n').map(|(at, _)| at + 1).collect();
    let reader = Reader { file, home, line_starts };
    let text = str::from_utf8(bytes)
        .map_err(|error| reader.fail(error.valid_up_to()..0, "this is not UTF-8; save the file as UTF-8"))?;
    let document = DeTable::parse(text).map_err(|error| reader.fail(error.span().unwrap_or(0..0), error.message()))?;
    let top = document.get_ref();
    reader.check_keys(top, &["profile", "workspace", "rule"])?;
    let mut policy =
        Policy { profile: top.get("profile").map(|name| reader.profile(name)).transpose()?, ..Policy::default() };
    for (table, span) in reader.tables(top, "workspace")? {
        policy.workspaces.push(reader.workspace(table, span)?);
    }
    for (table, span) in reader.tables(top, "rule")? {
        policy.rules.push(reader.rule(table, span)?);
    }
    Ok(policy)
}

impl Reader<'_> {
    fn line(&self, span: &Range<usize>) -> usize {
        1 + self.line_starts.partition_point(|start| *start <= span.start)
    }

    fn fail(&self, span: Range<usize>, problem: impl Display) -> PolicyError {
        PolicyError(format!("{}, line {}: {problem}", self.file.display(), self.line(&span)))
    }

    fn check_keys(&self, table: &DeTable, known: &[&str]) -> Read<()> {
        let Some(key) = table.keys().find(|key| !known.contains(&key.get_ref().as_ref())) else { return Ok(()) };
        let choices: Vec<(&str, &str)> = known.iter().map(|name| (*name, *name)).collect();
        let problem = match choose("key", key.get_ref(), &choices) {
            Ok(name) => format!("unknown key `{}`; did you mean `{name}`?", key.get_ref()),
            Err(_) if key.get_ref() == "profile" => "`profile` must stand above the first `[[rule]]`".into(),
            Err(error) => error.to_string(),
        };
        Err(self.fail(key.span(), problem))
    }

    fn tables<'t>(&self, top: &'t DeTable<'t>, key: &str) -> Read<Vec<(&'t DeTable<'t>, Range<usize>)>> {
        let Some(item) = top.get(key) else { return Ok(Vec::new()) };
        let wrong = |item: &Item| self.fail(item.span(), format!("write each {key} under its own `[[{key}]]`"));
        let items = item.get_ref().as_array().ok_or_else(|| wrong(item))?;
        items.iter().map(|item| Ok((item.get_ref().as_table().ok_or_else(|| wrong(item))?, item.span()))).collect()
    }

    fn text<'t>(&self, item: &'t Item) -> Read<&'t str> {
        let text = item.get_ref().as_str().filter(|text| !text.trim().is_empty());
        text.ok_or_else(|| self.fail(item.span(), "this must be some text in quotes"))
    }

    fn required<'t>(&self, table: &'t DeTable<'t>, key: &str, span: &Range<usize>) -> Read<&'t Item<'t>> {
        table.get(key).ok_or_else(|| self.fail(span.clone(), format!("this entry needs a `{key}`")))
    }

    fn choice<T: Copy>(&self, what: &str, item: &Item, choices: &[(&str, T)]) -> Read<T> {
        choose(what, self.text(item)?, choices).map_err(|error| self.fail(item.span(), error))
    }

    fn profile(&self, item: &Item) -> Read<Profile> {
        self.text(item)?.parse().map_err(|error| self.fail(item.span(), error))
    }

    fn expand(&self, path: &str) -> PathBuf {
        Path::new(path).strip_prefix("~").map_or_else(|_| path.into(), |inside| self.home.join(inside))
    }

    fn workspace(&self, table: &DeTable, span: Range<usize>) -> Read<(PathBuf, Profile)> {
        self.check_keys(table, &["path", "profile"])?;
        let item = self.required(table, "path", &span)?;
        let path = Some(self.expand(self.text(item)?)).filter(|path| path.is_absolute());
        let path =
            path.ok_or_else(|| self.fail(item.span(), "a workspace's path must be absolute, or start with `~`"))?;
        Ok((path, self.profile(self.required(table, "profile", &span)?)?))
    }

    fn rule(&self, table: &DeTable, span: Range<usize>) -> Read<Rule> {
        self.check_keys(table, &[&KINDS[..], &["access", "decision", "reason", "match", "not_match"]].concat())?;
        let given: Vec<(&str, &Item)> = KINDS.iter().filter_map(|kind| Some((*kind, table.get(*kind)?))).collect();
        let [(kind, item)] = given[..] else {
            return Err(self.fail(span, format!("a rule needs exactly one of `{}`", KINDS.join("`, `"))));
        };
        let writes = match table.get("access") {
            Some(access) if kind != "path" => return Err(self.fail(access.span(), "`access` only goes with `path`")),
            Some(access) => Some(self.choice("access", access, &[("read", false), ("write", true)])?),
            None => None,
        };
        let pattern = self.text(item)?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let folder = if self.file.parent().is_some_and(|folder| folder.ends_with(".shelld")) { ".shelld/" } else { "" };
        let rule = Rule {
            matcher: Matcher::new(kind, pattern, writes).map_err(|problem| self.fail(item.span(), problem))?,
            decision: self.choice("decision", self.required(table, "decision", &span)?, &DECISIONS)?,
            reason: table.get("reason").map(|reason| self.text(reason)).transpose()?.map(|reason| shorten(reason, 500)),
            label: format!("`{}` ({folder}{name}, line {})", shorten(pattern, 80), self.line(&item.span())),
        };
        for (key, should_match) in [("match", true), ("not_match", false)] {
            let Some(examples) = table.get(key) else { continue };
            for example in examples.get_ref().as_array().map_or(std::slice::from_ref(examples), |list| list) {
                let text = self.text(example)?;
                if self.matches(&rule, text) != should_match {
                    let verb = if should_match { "does not match" } else { "matches" };
                    return Err(self
                        .fail(example.span(), format!("the rule {verb} its `{key}` example `{}`", shorten(text, 80))));
                }
            }
        }
        Ok(rule)
    }

    /// An example is a command, or else the path, URL or program that the rule is about.
    fn matches(&self, rule: &Rule, example: &str) -> bool {
        let (policy, workspace) = (Policy::default(), self.home.join("workspace"));
        let context = Context::bare(&policy, &workspace, self.home, &NoFiles);
        let path = self.expand(example);
        let action = match &rule.matcher {
            Matcher::Path { writes: Some(true), .. } if !example.contains(' ') => {
                Action::WriteFile { path, preview: None, is_delete: None }
            }
            Matcher::Path { .. } if !example.contains(' ') => Action::ReadFile { path },
            Matcher::Url(_) if !example.contains(' ') => Action::Fetch { url: example.into() },
            Matcher::InputTo(_) => {
                Action::Input { session: Default::default(), program: example.into(), text: Some("text".into()) }
            }
            _ => Action::command(example),
        };
        let places = Places::new(&context);
        let is_generous = rule.decision != Decision::Allow;
        actions::steps(&action, &context, &places).iter().filter(|step| !step.is_guess).any(|step| {
            if is_generous {
                rule.matcher.catches(step, &places) == Some(true)
            } else {
                rule.matcher.allows_program(step)
                    || step.all_effects().any(|effect| rule.matcher.covers(effect, &places, false))
            }
        })
    }
}
