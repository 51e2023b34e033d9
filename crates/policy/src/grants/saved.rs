//! Finds a grant or a denial among those that are saved.
//!
//! A pattern that held a token is saved without it, and ends in a fingerprint of the whole pattern. Only that
//! fingerprint is compared, so the rule covers no more than it would have with the token in it.

use std::cell::RefCell;
use std::collections::HashMap;

use shelld_protocol::GrantRule;

use super::GrantKind;
use crate::Context;

const FINGERPRINT_START: &str = " [fingerprint:";

/// The pattern to save. `shown` is the pattern without its tokens.
pub fn with_fingerprint(shown: &str, fingerprint: &str) -> String {
    format!("{shown}{FINGERPRINT_START}{fingerprint}]")
}

/// The fingerprint in which a saved pattern ends, if it does.
pub fn fingerprint_in(pattern: &str) -> Option<&str> {
    let (_, fingerprint) = pattern.strip_suffix(']')?.rsplit_once(FINGERPRINT_START)?;
    fingerprint.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(fingerprint)
}

pub(crate) struct SavedRules<'a> {
    context: &'a Context<'a>,
    /// The latest pattern of each kind, with its fingerprint. Every effect of a long command asks about the same one.
    latest: RefCell<HashMap<GrantKind, (String, String)>>,
}

impl<'a> SavedRules<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, latest: RefCell::default() }
    }

    pub fn has_grant(&self, kind: GrantKind, pattern: &str) -> bool {
        self.context.grants.iter().any(|rule| rule.kind == kind.as_str() && self.stands_for(rule, kind, pattern))
    }

    pub fn has_denial(&self, kind: GrantKind, pattern: &str) -> bool {
        let mut rules = self.context.grants.iter();
        rules.any(|rule| rule.denied() == Some(kind.as_str()) && self.stands_for(rule, kind, pattern))
    }

    fn stands_for(&self, rule: &GrantRule, kind: GrantKind, pattern: &str) -> bool {
        let Some(saved) = fingerprint_in(&rule.pattern) else { return rule.pattern == pattern };
        let Some(make_fingerprint) = self.context.fingerprint else { return false };
        let mut latest = self.latest.borrow_mut();
        if latest.get(&kind).is_none_or(|(known, _)| known != pattern) {
            latest.insert(kind, (pattern.into(), make_fingerprint(pattern)));
        }
        latest[&kind].1 == saved
    }
}
