//! Which runs and audit entries a query wants.
//!
//! Parsing a row costs far more than looking through its JSON. So most rows are ruled out by their bytes, and only the
//! rest are parsed and tested exactly. No text of a client becomes part of a statement.

use std::collections::HashSet;

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};
use serde::de::DeserializeOwned;
use shelld_protocol::{Action, AuditEntry, AuditOutcome, By, RunOutcome, RunRow, SessionId, Timestamp};

/// A kind of row that can be filtered.
pub trait Filtered: DeserializeOwned {
    type Outcome: Copy + PartialEq;
    const TABLE: &'static str;
    /// The JSON before the row's time. It must not occur earlier in the row.
    const TIME_KEY: &'static str;

    fn session(&self) -> Option<&SessionId>;
    fn clients(&self) -> Vec<&String>;
    fn texts(&self) -> Vec<&str>;
    fn outcome(&self) -> Option<Self::Outcome>;
    /// Some JSON that every row with this outcome has.
    fn outcome_json(outcome: Self::Outcome) -> &'static str;
}

pub struct Filter<T: Filtered> {
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub sessions: Option<HashSet<String>>,
    pub client: Option<String>,
    pub outcome: Option<T::Outcome>,
    pub text: Option<TextFilter>,
}

/// A text to be found in any letter case.
pub struct TextFilter {
    plain: Regex,
    in_json: Regex,
}

/// A filter that is ready to test many rows.
pub(super) struct Matcher<'a, T: Filtered> {
    filter: &'a Filter<T>,
    time_key: Finder<'static>,
    session_key: Finder<'static>,
    /// A wanted row's JSON has all of these.
    required_json: Vec<Finder<'static>>,
}

impl TextFilter {
    pub fn new(text: &str) -> Result<Self, regex::Error> {
        let literal = |text: &str| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let quoted = json_string(text);
        Ok(Self { plain: literal(text)?, in_json: literal(&quoted[1..quoted.len() - 1])? })
    }
}

impl<'a, T: Filtered> Matcher<'a, T> {
    pub fn new(filter: &'a Filter<T>) -> Self {
        let mut required_json = Vec::new();
        required_json.extend(filter.client.as_deref().map(|name| Finder::new(&json_string(name)).into_owned()));
        required_json.extend(filter.outcome.map(|outcome| Finder::new(T::outcome_json(outcome))));
        Self { filter, time_key: Finder::new(T::TIME_KEY), session_key: Finder::new(r#""session":""#), required_json }
    }

    /// Gives the row, unless it is unwanted or cannot be read.
    pub fn parse_if_wanted(&self, json: &[u8]) -> Option<T> {
        if !self.is_in_time(json) || !self.may_be_wanted(json) {
            return None;
        }
        serde_json::from_slice(json).ok().filter(|row| self.is_wanted(row))
    }

    fn is_in_time(&self, json: &[u8]) -> bool {
        let Filter { since, until, .. } = *self.filter;
        if since.is_none() && until.is_none() {
            return true;
        }
        let time = values_after(&self.time_key, b',', json).next().and_then(|digits| digits.parse().ok());
        let Some(time) = time.map(Timestamp) else { return false };
        since.is_none_or(|since| since <= time) && until.is_none_or(|until| time < until)
    }

    fn may_be_wanted(&self, json: &[u8]) -> bool {
        let names_one_of =
            |ids: &HashSet<String>| values_after(&self.session_key, b'"', json).any(|id| ids.contains(id));
        self.required_json.iter().all(|part| part.find(json).is_some())
            && self.filter.sessions.as_ref().is_none_or(names_one_of)
            && self.filter.text.as_ref().is_none_or(|text| text.in_json.is_match(json))
    }

    fn is_wanted(&self, row: &T) -> bool {
        let Filter { sessions, client, outcome, text, .. } = self.filter;
        let has_text = |text: &TextFilter| row.texts().iter().any(|own| text.plain.is_match(own.as_bytes()));
        sessions.as_ref().is_none_or(|ids| row.session().is_some_and(|id| ids.contains(&id.0)))
            && client.as_ref().is_none_or(|name| row.clients().contains(&name))
            && outcome.is_none_or(|outcome| row.outcome() == Some(outcome))
            && text.as_ref().is_none_or(has_text)
    }
}

/// What stands between each occurrence of `key` and the next `end`.
fn values_after<'a>(key: &'a Finder<'_>, end: u8, json: &'a [u8]) -> impl Iterator<Item = &'a str> {
    key.find_iter(json).filter_map(move |start| {
        let rest = &json[start + key.needle().len()..];
        str::from_utf8(&rest[..memchr::memchr(end, rest)?]).ok()
    })
}

/// The text as JSON, with its quotes.
pub(super) fn json_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// The policy's reasons use everyday words, and a search for one of those must not find every row.
fn reason_of_person(by: Option<By>, reason: Option<&String>) -> Option<&str> {
    reason.filter(|_| by == Some(By::Person)).map(String::as_str)
}

impl Filtered for RunRow {
    type Outcome = RunOutcome;
    const TABLE: &'static str = "runs";
    const TIME_KEY: &'static str = r#""requested_at":"#;

    fn session(&self) -> Option<&SessionId> {
        self.session.as_ref()
    }

    fn clients(&self) -> Vec<&String> {
        self.client.iter().collect()
    }

    fn texts(&self) -> Vec<&str> {
        let mut texts = vec![self.command.as_str()];
        texts.extend(self.client_reason.as_deref());
        texts.extend(reason_of_person(self.by, self.reason.as_ref()));
        texts
    }

    fn outcome(&self) -> Option<RunOutcome> {
        RunOutcome::of(self)
    }

    fn outcome_json(outcome: RunOutcome) -> &'static str {
        match outcome {
            RunOutcome::Ok | RunOutcome::Failed => r#""status":"ended""#,
            RunOutcome::Denied => r#""status":"denied""#,
            RunOutcome::Running => r#""status":"running""#,
            // Both `awaiting_approval` and `approved` begin so.
            RunOutcome::Pending => r#""status":"a"#,
            RunOutcome::Expired => r#""status":"expired""#,
        }
    }
}

impl Filtered for AuditEntry {
    type Outcome = AuditOutcome;
    const TABLE: &'static str = "audit";
    const TIME_KEY: &'static str = r#""at":"#;

    fn session(&self) -> Option<&SessionId> {
        self.session.as_ref()
    }

    /// A person's answer also counts for the client that asked, since no other entry tells of a denial.
    fn clients(&self) -> Vec<&String> {
        self.client.iter().chain(&self.asked_by).collect()
    }

    fn texts(&self) -> Vec<&str> {
        let mut texts = texts_of_action(&self.action);
        texts.extend(self.client_reason.as_deref());
        if self.approval.is_some() {
            texts.extend(reason_of_person(self.by, self.reason.as_ref()));
        }
        texts
    }

    fn outcome(&self) -> Option<AuditOutcome> {
        Some(AuditOutcome::of(self))
    }

    fn outcome_json(outcome: AuditOutcome) -> &'static str {
        match outcome {
            AuditOutcome::Allow => r#""decision":"allow""#,
            AuditOutcome::Ask => r#""decision":"ask""#,
            AuditOutcome::Deny => r#""decision":"deny""#,
            AuditOutcome::Reported => r#""outcome":"#,
        }
    }
}

fn texts_of_action(action: &Action) -> Vec<&str> {
    match action {
        Action::Command { command: text, .. }
        | Action::Fetch { url: text }
        | Action::SearchWeb { query: text }
        | Action::Create { shell: text, .. }
        | Action::Connect { host: text, .. } => vec![text],
        Action::ReadFile { path } | Action::WriteFile { path, .. } => path.to_str().into_iter().collect(),
        Action::Input { program, text, shown, .. } => {
            text.iter().chain(shown).chain([program]).map(String::as_str).collect()
        }
        Action::Interrupt { session } | Action::Close { session } | Action::Evict { session } => vec![&session.0],
        Action::Unknown => Vec::new(),
    }
}
