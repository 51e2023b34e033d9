//! Reads one `[[rule]]`.

use std::ops::Range;

use shelld_protocol::{Decision, shorten};
use toml::de::DeTable;

use super::{Item, MAX_QUOTED_CHARS, Owner, Reader, Result, Section, other_spelling, readings};
use crate::http_method::METHOD_NAMES;
use crate::rules::matcher::RuleKind;
use crate::rules::path::PathAccess;
use crate::rules::{Matcher, NamedFolder, Rule, examples};

const MAX_REASON_CHARS: usize = 500;
const RULE_KINDS: [(&str, RuleKind); 6] = [
    ("command", RuleKind::Command),
    ("regex", RuleKind::Regex),
    ("path", RuleKind::Path),
    ("url", RuleKind::Url),
    ("host", RuleKind::Host),
    ("input_to", RuleKind::InputTo),
];
const OTHER_RULE_KEYS: [&str; 8] =
    ["access", "method", "workspace", "decision", "outside", "reason", "match", "not_match"];
const DECISIONS: [(&str, Decision); 3] = [("allow", Decision::Allow), ("ask", Decision::Ask), ("deny", Decision::Deny)];
const ACCESSES: [(&str, PathAccess); 2] = [("read", PathAccess::Read), ("write", PathAccess::Write)];

impl Reader<'_> {
    /// Gives a rule for each reading of the pattern.
    pub(super) fn rules(&self, section: &Section) -> Result<Vec<Rule>> {
        let table = section.table;
        let kind_keys = RULE_KINDS.map(|(key, _)| key);
        self.check_keys(table, &[&kind_keys[..], &OTHER_RULE_KEYS].concat())?;
        let given: Vec<_> = RULE_KINDS.iter().filter_map(|(key, kind)| Some((*kind, table.get(*key)?))).collect();
        let [(kind, pattern_item)] = given[..] else {
            let problem = format!("a rule needs exactly one of `{}`", kind_keys.join("`, `"));
            return Err(self.error(section.span.clone(), problem));
        };
        let access = match table.get("access") {
            None => PathAccess::Any,
            Some(item) if kind == RuleKind::Path => self.choice("access", item, &ACCESSES)?,
            Some(item) => return Err(self.error(item.span(), "`access` only goes with `path`")),
        };
        let methods = match table.get("method") {
            None => Vec::new(),
            Some(item) if kind == RuleKind::Url => self.methods(item)?,
            Some(item) => return Err(self.error(item.span(), "`method` only goes with `url`")),
        };
        let decision = self.choice("decision", self.required(section, "decision")?, &DECISIONS)?;
        let matchers =
            self.each_reading(pattern_item, kind, decision, |pattern| Matcher::new(kind, pattern, access, &methods))?;
        let reason = match table.get("reason") {
            Some(item) => Some(shorten(self.text(item)?.trim(), MAX_REASON_CHARS)),
            None => None,
        };
        let workspaces = match table.get("workspace") {
            Some(item) => self.workspaces_of_rule(item)?,
            None => Vec::new(),
        };
        let label = self.label(self.text(pattern_item)?.trim(), pattern_item.span());

        let mut rules = Vec::new();
        for matcher in matchers {
            let is_outside = match table.get("outside") {
                Some(item) => self.outside(item, &matcher, decision)?,
                None => false,
            };
            let (reason, workspaces, label) = (reason.clone(), workspaces.clone(), label.clone());
            rules.push(Rule { matcher, decision, is_outside, reason, workspaces, label });
        }
        // Examples may show that a last `:*` is meant as a wildcard only.
        if kind == RuleKind::Command
            && other_spelling::leading_words(&readings::clean(self.text(pattern_item)?)).is_some()
            && self.check_examples(&rules, table).is_err()
        {
            rules.truncate(1);
        }
        self.check_examples(&rules, table)?;
        Ok(rules)
    }

    fn methods(&self, item: &Item) -> Result<Vec<&'static str>> {
        let choices = METHOD_NAMES.map(|name| (name, name));
        self.at_least_one(item)?.iter().map(|item| self.choice("method", item, &choices)).collect()
    }

    fn workspaces_of_rule(&self, item: &Item) -> Result<Vec<NamedFolder>> {
        if self.owner == Owner::Project {
            let problem =
                "`workspace` only goes in the user's policy, since a project's rules hold just in that project";
            return Err(self.error(item.span(), problem));
        }
        let folder = |item: &Item| {
            if self.text(item)?.contains('*') {
                return Err(self.error(item.span(), "`workspace` takes no wildcard; name a folder, or a list of them"));
            }
            self.workspace_folder(item)
        };
        self.at_least_one(item)?.iter().map(folder).collect()
    }

    /// With an empty list a rule would hold either never or always.
    fn at_least_one<'t>(&self, item: &'t Item<'t>) -> Result<&'t [Item<'t>]> {
        match self.one_or_more(item) {
            [] => Err(self.error(item.span(), "this list is empty; name a value, or leave the key out")),
            items => Ok(items),
        }
    }

    fn outside(&self, item: &Item, matcher: &Matcher, decision: Decision) -> Result<bool> {
        let Some(is_outside) = item.get_ref().as_bool() else {
            return Err(self.error(item.span(), "`outside` is `true` or `false`, without quotes"));
        };
        if is_outside && (decision != Decision::Allow || !matcher.is_about_commands()) {
            return Err(self.error(item.span(), "`outside` only goes with an `allow` rule for a `command` or `regex`"));
        }
        Ok(is_outside)
    }

    fn label(&self, pattern: &str, span: Range<usize>) -> String {
        let file_name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let is_workspace_policy = self.file.parent().is_some_and(|folder| folder.ends_with(".shelld"));
        let folder = if is_workspace_policy { ".shelld/" } else { "" };
        format!("`{}` ({folder}{file_name}, line {})", shorten(pattern, MAX_QUOTED_CHARS), self.line(span))
    }

    fn check_examples(&self, rules: &[Rule], table: &DeTable) -> Result<()> {
        for (key, should_match) in [("match", true), ("not_match", false)] {
            let Some(value) = table.get(key) else { continue };
            for item in self.one_or_more(value) {
                let example = self.text(item)?;
                let cleaned = readings::clean(example);
                let is_match = |rule| [example, &cleaned].iter().any(|it| examples::rule_matches(rule, it, self.home));
                if rules.iter().any(is_match) != should_match {
                    let verb = if should_match { "does not match" } else { "matches" };
                    let example = shorten(example, MAX_QUOTED_CHARS);
                    return Err(self.error(item.span(), format!("the rule {verb} its `{key}` example `{example}`")));
                }
            }
        }
        Ok(())
    }
}
